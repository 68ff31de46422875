#include "versus/checkout.h"

#include "base/scratch.h"
#include "versus/git.h"
#include "versus/lfs.h"
#include "versus/repository.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool explain_failure(const char *top, const char *commit, const GError *problem,
                            GError **error)
{
    g_autofree char *place = g_shell_quote(top);
    g_autofree char *promisor = git_line(
        top, NULL,
        WORDS("config", "--get-regexp", "^(remote\\..*\\.promisor|extensions\\.partialclone)$"),
        NULL);
    g_autofree char *kind = git_line(top, NULL, WORDS("cat-file", "-t", commit), NULL);
    if (!kind)
        return fail(error, EXIT_USAGE,
                    "a submodule lacks the commit that the revision names; run `git -C %s fetch "
                    "origin %s`",
                    place, commit);
    if (promisor)
        return fail(error, EXIT_USAGE,
                    "this is a partial clone, which lacks files of the revision; to fetch them, "
                    "run `git -C %s diff --shortstat %s HEAD`",
                    place, commit);
    return fail(error, EXIT_USAGE, "%s", problem->message);
}

static bool check_out_submodule(const char *top, const char *entry, const char *folder,
                                const char *indexes, GPtrArray *names, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(entry, " ", 3);
    const char *name = strchr(entry, '\t') + 1;
    g_autofree char *source = g_build_filename(top, name, NULL);
    g_autofree char *copy = g_build_filename(folder, name, NULL);
    g_autoptr(GPtrArray) inner = g_ptr_array_new_with_free_func(g_free);
    bool done = checkout(source, fields[1], copy, indexes, inner, error);
    for (guint i = 0; i < inner->len; i++)
        g_ptr_array_add(names, g_build_filename(name, inner->pdata[i], NULL));
    return done;
}

bool checkout(const char *top, const char *commit, const char *folder, const char *indexes,
              GPtrArray *names, GError **error)
{
    g_autofree char *git_dir = git_line(top, NULL, WORDS("rev-parse", "--absolute-git-dir"), error);
    if (!git_dir)
        return false;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, top, -1);
    g_autofree char *lock = g_strdup_printf("%s/index-%.16s.lock", indexes, digest);
    g_autofree char *index = g_strdup_printf("GIT_INDEX_FILE=%s/index-%.16s", indexes, digest);
    g_autofree char *objects = g_strconcat("GIT_DIR=", git_dir, NULL);
    g_autofree char *tree = g_strconcat("GIT_WORK_TREE=", folder, NULL);
    const char *const *env = WORDS(index, objects, tree);
    remove(lock); /* a killed run's */
    if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
        remove_tree(folder);
    g_mkdir_with_parents(folder, S_IRWXU);
    g_autoptr(GError) problem = NULL;
    g_autofree char *out =
        git_line(folder, env, WORDS("read-tree", "--reset", "-u", commit), &problem);
    if (!out)
        return explain_failure(top, commit, problem, error);
    g_autoptr(GPtrArray) entries = git_list(folder, env, WORDS("ls-files", "-z", "--stage"), error);
    for (guint i = 0; entries && i < entries->len; i++) {
        const char *entry = entries->pdata[i];
        if (!repository_has_submodule(top, entry))
            g_ptr_array_add(names, g_strdup(strchr(entry, '\t') + 1));
        else if (!check_out_submodule(top, entry, folder, indexes, names, error))
            return false;
    }
    return entries && lfs_fill(top, commit, folder, env, error);
}
