#include "versus/mirror.h"

#include "base/cleanup.h"
#include "base/paths.h"
#include "base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PERMISSIONS(info) ((info)->st_mode & 0777)

bool mirror_link(const struct fence *fence, const char *target, const char *source,
                 const char *copy)
{
    const char *top = g_array_index(fence->swaps, struct folder_pair, 0).original;
    g_autofree char *around = g_path_get_dirname(top);
    g_autofree char *folder = g_path_get_dirname(source);
    g_autofree char *whole = g_canonicalize_filename(target, folder);
    /* The copy has the tree's neighbours, so a relative link to one of them is right as it is. */
    bool stays = !g_path_is_absolute(target) && paths_below(source, top) &&
                 (paths_below(whole, top) || paths_below(whole, around));
    g_autofree char *wanted = stays ? g_strdup(target) : fence_relocate(fence, whole);
    g_autofree char *present = g_file_read_link(copy, NULL);
    if (g_strcmp0(present, wanted) == 0)
        return true;
    remove_tree(copy);
    return symlink(wanted, copy) == 0;
}

/* Installers write their folder's path into scripts, and that of the project into .pth files. */
static bool may_name_its_place(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return g_str_has_suffix(folder, "/bin") || g_str_has_suffix(folder, "/.bin") ||
           g_str_has_suffix(path, ".pth");
}

static bool copy_file(const struct fence *fence, const char *source, const char *copy,
                      const struct stat *info, enum mirror_kind kind)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(source, FALSE, NULL);
    if (!file)
        return false;
    size_t length = g_mapped_file_get_length(file);
    const char *bytes = length ? g_mapped_file_get_contents(file) : "";
    bool is_led =
        kind == MIRROR_INSTALLED && may_name_its_place(source) && !memchr(bytes, 0, length);
    g_autofree char *text = is_led ? g_strndup(bytes, length) : NULL;
    g_autofree char *led = fence_relocate(fence, text);
    return g_file_set_contents_full(copy, led ? led : bytes, led ? -1 : (gssize)length,
                                    G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR, NULL) &&
           chmod(copy, PERMISSIONS(info)) == 0 &&
           (kind == MIRROR_SOURCES ||
            utimensat(AT_FDCWD, copy, (struct timespec[]){info->st_mtim, info->st_mtim}, 0) == 0);
}

static bool have_same_bytes(const char *path, const char *other)
{
    g_autoptr(GMappedFile) one = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(GMappedFile) two = g_mapped_file_new(other, FALSE, NULL);
    g_autoptr(GBytes) first = one ? g_mapped_file_get_bytes(one) : NULL;
    g_autoptr(GBytes) second = two ? g_mapped_file_get_bytes(two) : NULL;
    return first && second && g_bytes_equal(first, second);
}

static bool is_up_to_date(const char *source, const struct stat *info, const char *copy,
                          const struct stat *old, enum mirror_kind kind)
{
    if (S_ISDIR(info->st_mode))
        return S_ISDIR(old->st_mode);
    if (!S_ISREG(info->st_mode) || info->st_mode != old->st_mode || info->st_size != old->st_size)
        return false;
    if (kind == MIRROR_SOURCES)
        return info->st_size == 0 || have_same_bytes(source, copy);
    return file_times_compare(info->st_mtim, old->st_mtim) == 0 &&
           file_times_compare(info->st_ctim, old->st_ctim) <= 0;
}

static GHashTable *entries_of(const char *path)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));)
        g_hash_table_add(names, g_strdup(name));
    return names;
}

static bool mirror_entries(const struct fence *fence, const char *source, const char *copy,
                           enum mirror_kind kind, GError **error)
{
    g_autoptr(GHashTable) names = entries_of(source);
    g_autoptr(GDir) old = g_dir_open(copy, 0, NULL);
    for (const char *name = NULL; old && (name = g_dir_read_name(old));)
        g_hash_table_add(names, g_strdup(name));
    GHashTableIter each;
    g_hash_table_iter_init(&each, names);
    for (void *name = NULL; g_hash_table_iter_next(&each, &name, NULL);) {
        g_autofree char *inner = g_build_filename(source, name, NULL);
        g_autofree char *inner_copy = g_build_filename(copy, name, NULL);
        if (!mirror(fence, inner, inner_copy, kind, error))
            return false;
    }
    return true;
}

/* callcost's cache may lie in the tree, and has the copy in it. */
static bool is_shared(const struct fence *fence, const char *folder)
{
    return g_ptr_array_find_with_equal_func(fence->writable, folder, g_str_equal, NULL);
}

bool mirror(const struct fence *fence, const char *source, const char *copy, enum mirror_kind kind,
            GError **error)
{
    cleanup_if_interrupted();
    struct stat info, old;
    bool exists = lstat(source, &info) == 0 && !(S_ISDIR(info.st_mode) && is_shared(fence, source));
    bool is_copied = true;
    if (exists && S_ISLNK(info.st_mode)) {
        g_autofree char *target = g_file_read_link(source, NULL);
        is_copied = target && mirror_link(fence, target, source, copy);
    } else if (!exists || lstat(copy, &old) != 0 ||
               !is_up_to_date(source, &info, copy, &old, kind)) {
        remove_tree(copy);
        if (exists && S_ISDIR(info.st_mode))
            is_copied = mkdir(copy, S_IRWXU) == 0;
        else if (exists && S_ISREG(info.st_mode) && access(source, R_OK) == 0)
            is_copied = copy_file(fence, source, copy, &info, kind);
    }
    if (!is_copied)
        return fail(error, EXIT_FAULT, "can't copy %s: %s", source, g_strerror(errno));
    return !exists || !S_ISDIR(info.st_mode) || mirror_entries(fence, source, copy, kind, error);
}
