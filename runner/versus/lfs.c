#include "versus/lfs.h"

#include "versus/git.h"
#include "versus/repository.h"

#include <string.h>
#include <sys/stat.h>

#define POINTER "\\Aversion https://\\S+/spec/v1\\r?\\n(?:.*\\n)*?oid sha256:([0-9a-f]{64})"

enum { MOST_POINTER_BYTES = 1024 };

/* The digest of the content that the file stands for; NULL if it is no pointer. */
static char *pointed_at(const char *path)
{
    struct stat info;
    g_autofree char *text = NULL;
    if (lstat(path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size > MOST_POINTER_BYTES ||
        !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    g_auto(GStrv) parts = g_regex_split_simple(POINTER, text, G_REGEX_RAW, 0);
    return parts[0] && parts[1] ? g_strdup(parts[1]) : NULL;
}

static bool has_digest(GMappedFile *file, const char *digest)
{
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_autofree char *own = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    return g_str_equal(own, digest);
}

/* From the store, or from the tree's file if that is the same; NULL where neither has it. */
static GMappedFile *content_of(const char *digest, const char *store, const char *in_tree)
{
    g_autofree char *object =
        g_strdup_printf("%s/objects/%.2s/%.2s/%s", store, digest, digest + 2, digest);
    GMappedFile *file = g_mapped_file_new(object, FALSE, NULL);
    if (file)
        return file;
    file = g_mapped_file_new(in_tree, FALSE, NULL);
    if (file && !has_digest(file, digest))
        g_clear_pointer(&file, g_mapped_file_unref);
    return file;
}

static char *store_of(const char *top, GError **error)
{
    g_autofree char *git_folder = repository_git_folder(top, error);
    g_autofree char *named = git_line(top, NULL, WORDS("config", "--path", "lfs.storage"), NULL);
    return git_folder ? g_canonicalize_filename(named && *named ? named : "lfs", git_folder) : NULL;
}

/* Returns false where content is wanted and missing. */
static bool fill(const char *path, const char *in_tree, const char *store)
{
    g_autofree char *digest = pointed_at(path);
    g_autofree char *trees_digest = pointed_at(in_tree);
    if (!digest || trees_digest)
        return true;
    g_autoptr(GMappedFile) content = content_of(digest, store, in_tree);
    if (!content)
        return !g_file_test(in_tree, G_FILE_TEST_EXISTS);
    struct stat info;
    return stat(path, &info) == 0 &&
           g_file_set_contents_full(
               path, g_mapped_file_get_contents(content), (gssize)g_mapped_file_get_length(content),
               G_FILE_SET_CONTENTS_CONSISTENT, (int)(info.st_mode & 0777), NULL);
}

bool lfs_fill(const char *top, const char *commit, const char *folder, const char *const *env,
              GError **error)
{
    g_autoptr(GPtrArray) names =
        git_list(folder, env, WORDS("ls-files", "-z", ":(attr:filter=lfs)"), error);
    if (!names || names->len == 0)
        return names != NULL;
    g_autofree char *store = store_of(top, error);
    g_autofree char *place = g_shell_quote(top);
    for (guint i = 0; store && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        g_autofree char *in_tree = g_build_filename(top, names->pdata[i], NULL);
        if (!fill(path, in_tree, store))
            return fail(error, EXIT_USAGE,
                        "Git LFS has not downloaded the revision's %s; run `git -C %s lfs fetch "
                        "origin %s`",
                        (char *)names->pdata[i], place, commit);
    }
    return store != NULL;
}
