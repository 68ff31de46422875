#include "base/mirror.h"

#include "base/cleanup.h"
#include "base/paths.h"
#include "base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_link(const char *from, const char *to, const char *source, const char *copy)
{
    g_autofree char *target = g_file_read_link(source, NULL);
    g_autofree char *folder = g_path_get_dirname(source);
    if (!target)
        return false;
    g_autofree char *whole = g_canonicalize_filename(target, folder);
    const char *rest = paths_below(whole, from);
    g_autofree char *moved = rest ? g_strconcat(to, rest, NULL) : g_strdup(whole);
    return symlink(rest && !g_path_is_absolute(target) ? target : moved, copy) == 0;
}

static bool copy_file(const char *source, const char *copy, const struct stat *info)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(source, FALSE, NULL);
    return file &&
           g_file_set_contents_full(copy, info->st_size ? g_mapped_file_get_contents(file) : "",
                                    (gssize)g_mapped_file_get_length(file),
                                    G_FILE_SET_CONTENTS_NONE, (int)(info->st_mode & 0777), NULL) &&
           utimensat(AT_FDCWD, copy, (struct timespec[]){info->st_mtim, info->st_mtim}, 0) == 0;
}

static bool is_up_to_date(const struct stat *source, const struct stat *copy)
{
    if (S_ISDIR(source->st_mode))
        return S_ISDIR(copy->st_mode);
    return S_ISREG(source->st_mode) && S_ISREG(copy->st_mode) && source->st_size == copy->st_size &&
           source->st_mtim.tv_sec == copy->st_mtim.tv_sec &&
           source->st_mtim.tv_nsec == copy->st_mtim.tv_nsec;
}

static bool mirror_entries(const char *from, const char *to, const char *name, const char *listed,
                           GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(listed, 0, NULL);
    for (const char *entry = NULL; folder && (entry = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(name, entry, NULL);
        g_autofree char *source = g_build_filename(from, inner, NULL);
        /* What both have is done when the source is listed. */
        bool is_done = paths_below(listed, to) && g_file_test(source, G_FILE_TEST_EXISTS);
        if (!is_done && !mirror(from, to, inner, error))
            return false;
    }
    return true;
}

bool mirror(const char *from, const char *to, const char *name, GError **error)
{
    cleanup_if_interrupted();
    g_autofree char *source = g_build_filename(from, name, NULL);
    g_autofree char *copy = g_build_filename(to, name, NULL);
    struct stat info, old;
    bool exists = lstat(source, &info) == 0 && !paths_below(to, source); /* never into itself */
    bool has_old = lstat(copy, &old) == 0;
    bool is_kept = exists && has_old && is_up_to_date(&info, &old);
    if (has_old && !is_kept)
        remove_tree(copy);
    if (!exists)
        return true;
    bool copied = is_kept || (S_ISDIR(info.st_mode) ? mkdir(copy, S_IRWXU) == 0
                              : S_ISLNK(info.st_mode)
                                  ? copy_link(from, to, source, copy)
                                  : !S_ISREG(info.st_mode) || copy_file(source, copy, &info));
    if (!copied)
        return fail(error, EXIT_FAULT, "can't copy %s: %s", source, g_strerror(errno));
    return !S_ISDIR(info.st_mode) || (mirror_entries(from, to, name, copy, error) &&
                                      mirror_entries(from, to, name, source, error));
}
