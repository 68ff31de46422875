#include "versus/copy.h"

#include "base/intern.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/scratch.h"
#include "versus/checkout.h"
#include "versus/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

enum keeping { NOT_KEPT, KEPT_IN_PART, KEPT_WHOLE };

bool is_python_environment(const char *folder)
{
    return paths_exist_in(folder, "pyvenv.cfg") || paths_exist_in(folder, "conda-meta");
}

static bool is_dependency(const char *top, const char *name)
{
    g_autofree char *path = g_build_filename(top, name, NULL);
    if (g_str_has_suffix(name, "__pycache__")) /* of tracked code, which the copy compiles itself */
        return false;
    return is_python_environment(path) ||
           g_regex_match_simple("(^|/)(node_modules|vendor|\\.bundle|\\.cargo)(/|$)", name,
                                G_REGEX_RAW, 0);
}

bool copy_has_installed(const struct copy *copy, const char *name)
{
    return paths_find_holder(copy->installed, name) != NULL;
}

/* It follows no link, which a revision may have where the tree has a folder. */
static bool make_parents(const struct copy *copy, const char *name)
{
    for (const char *end = strchr(name, '/'); end; end = strchr(end + 1, '/')) {
        g_autofree char *path = g_strdup_printf("%s/%.*s", copy->root, (int)(end - name), name);
        struct stat info;
        if (lstat(path, &info) == 0 ? !S_ISDIR(info.st_mode) : mkdir(path, S_IRWXU) != 0)
            return false;
    }
    return true;
}

static bool take_from_tree(const struct copy *copy, const char *name, enum mirror_kind kind,
                           GError **error)
{
    g_autofree char *source = g_build_filename(copy->repository->top, name, NULL);
    g_autofree char *path = g_build_filename(copy->root, name, NULL);
    g_autofree char *real = kind == MIRROR_INSTALLED ? realpath(source, NULL) : NULL;
    /* Dependencies behind a link out of the tree are copied too, or they could be written to. */
    bool is_followed =
        real && !fence_keeps_out(copy->fence, real) && g_file_test(real, G_FILE_TEST_IS_DIR);
    g_autofree char *from = g_strconcat(source, is_followed ? "/" : "", NULL);
    return !make_parents(copy, name) || mirror(copy->fence, from, path, kind, error);
}

bool copy_take(const struct copy *copy, const char *name, bool replaces)
{
    return (replaces || !paths_exist_in(copy->root, name)) &&
           take_from_tree(copy, name, MIRROR_SOURCES, NULL) && paths_exist_in(copy->root, name);
}

bool copy_share(struct copy *copy, const char *name, bool replaces)
{
    bool is_added = copy_take(copy, name, replaces);
    if (is_added)
        g_hash_table_add(copy->shared, g_strdup(name));
    return is_added;
}

bool copy_add_installed(struct copy *copy, const char *path, GError **error)
{
    const char *rest = paths_below(path, copy->repository->top);
    const char *name = rest && *rest && !copy_has_installed(copy, rest + 1)
                           ? paths_find_holder(copy->repository->untracked, rest + 1)
                           : NULL;
    if (!name)
        return true;
    g_ptr_array_add(copy->installed, g_strdup(name));
    return !copy->is_filled || paths_exist_in(copy->root, name) ||
           take_from_tree(copy, name, MIRROR_INSTALLED, error);
}

const char *copy_folder_for(const struct copy *copy, const char *folder)
{
    const char *rest = paths_below(folder, copy->repository->top);
    if (!rest)
        return intern(folder);
    g_autofree char *inside = g_strconcat(rest + (*rest == '/'), *rest ? "/" : "", NULL);
    make_parents(copy, inside);
    g_autofree char *moved = g_strconcat(copy->root, rest, NULL);
    return intern(moved);
}

static enum keeping keeping_of(GHashTable *kept, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(kept, name));
}

static void keep(GHashTable *kept, const char *name)
{
    g_hash_table_insert(kept, g_strdup(name), GINT_TO_POINTER(KEPT_WHOLE));
    for (const char *end = strchr(name, '/'); end; end = strchr(end + 1, '/')) {
        g_autofree char *folder = g_strndup(name, (gsize)(end - name));
        if (keeping_of(kept, folder) == NOT_KEPT)
            g_hash_table_insert(kept, g_steal_pointer(&folder), GINT_TO_POINTER(KEPT_IN_PART));
    }
}

static void remove_others(const struct copy *copy, GHashTable *kept, const char *within)
{
    g_autofree char *listed = g_build_filename(copy->root, within, NULL);
    g_autoptr(GDir) folder = g_dir_open(listed, 0, NULL);
    for (const char *entry = NULL; folder && (entry = g_dir_read_name(folder));) {
        g_autofree char *name = g_build_filename(within, entry, NULL);
        g_autofree char *path = g_build_filename(listed, entry, NULL);
        enum keeping keeping = keeping_of(kept, name);
        struct stat info;
        if (keeping == KEPT_IN_PART && lstat(path, &info) == 0 && S_ISDIR(info.st_mode))
            remove_others(copy, kept, name);
        else if (keeping != KEPT_WHOLE)
            remove_tree(path);
    }
}

static void find_dependencies(struct copy *copy)
{
    const struct repository *repository = copy->repository;
    const GPtrArray *lists[] = {repository->untracked, repository->ignored};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (guint k = 0; k < lists[i]->len; k++) {
            const char *name = lists[i]->pdata[k];
            if (is_dependency(repository->top, name) && !copy_has_installed(copy, name))
                g_ptr_array_add(copy->installed, g_strdup(name));
        }
    }
}

static void list_sources(const struct copy *copy, GPtrArray *names)
{
    const struct repository *repository = copy->repository;
    g_autofree char *cache = g_path_get_dirname(copy->place);
    const char *cache_in_tree = paths_below(cache, repository->top);
    for (guint i = 0; i < repository->unignored->len; i++) {
        const char *name = repository->unignored->pdata[i];
        g_autofree char *path = g_build_filename(repository->top, name, NULL);
        struct stat info;
        if (lstat(path, &info) == 0 && !copy_has_installed(copy, name) &&
            !(cache_in_tree && *cache_in_tree && paths_below(name, cache_in_tree + 1)))
            g_ptr_array_add(names, g_strdup(name));
    }
}

/* A tracked link may name the working tree. */
static bool redirect_link(const struct copy *copy, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(copy->root, name, NULL);
    g_autofree char *source = g_build_filename(copy->repository->top, name, NULL);
    g_autofree char *target = g_file_read_link(path, NULL);
    return !target || mirror_link(copy->fence, target, source, path) ||
           fail(error, EXIT_FAULT, "can't make the link %s: %s", path, g_strerror(errno));
}

bool copy_fill(struct copy *copy, const char *commit, GError **error)
{
    find_dependencies(copy);
    GPtrArray *names = copy->sources;
    if (!commit)
        list_sources(copy, names);
    else if (!checkout(copy->repository->top, commit, copy->root, copy->place, names, error))
        return false;
    g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < names->len; i++)
        keep(kept, names->pdata[i]);
    for (guint i = copy->installed->len; i-- > 0;) /* a revision may have its own */
        if (keeping_of(kept, copy->installed->pdata[i]) != NOT_KEPT)
            g_ptr_array_remove_index(copy->installed, i);
    for (guint i = 0; i < copy->installed->len; i++)
        keep(kept, copy->installed->pdata[i]);
    remove_others(copy, kept, "");

    bool done = true;
    for (guint i = 0; done && i < names->len; i++)
        done = commit ? redirect_link(copy, names->pdata[i], error)
                      : take_from_tree(copy, names->pdata[i], MIRROR_SOURCES, error);
    for (guint i = 0; done && i < copy->installed->len; i++)
        done = take_from_tree(copy, copy->installed->pdata[i], MIRROR_INSTALLED, error);
    copy->is_filled = true;
    return done;
}

void copy_renew_times(struct copy *copy)
{
    struct stat info; /* has the present by the clock of files */
    if (copy->renewed.tv_sec || utimensat(AT_FDCWD, copy->root, NULL, 0) != 0 ||
        stat(copy->root, &info) != 0)
        return;
    for (guint i = 0; i < copy->sources->len; i++) {
        g_autofree char *path = g_build_filename(copy->root, copy->sources->pdata[i], NULL);
        utimensat(AT_FDCWD, path, (struct timespec[]){info.st_mtim, info.st_mtim},
                  AT_SYMLINK_NOFOLLOW);
    }
    copy->renewed = info.st_mtim;
}

/* The first of the repository's places that no other copy has. A place is used again for any
 * commit, so that a compiler's cache of it stays good for the files that are the same. */
static bool take_place(struct copy *copy, struct build_cache *cache, const char *kind,
                       GError **error)
{
    g_autofree char *begun = build_cache_begin(cache, error);
    for (unsigned number = 0; begun; number++) {
        g_autofree char *name = g_strdup_printf("%u %s", number, copy->repository->top);
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
        g_autofree char *key = g_strdup_printf("%s-%.32s", kind, digest);
        g_autofree char *place = build_cache_store(cache, key);
        mkdir(place, S_IRWXU);
        copy->lock = open(place, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (copy->lock < 0)
            return fail(error, EXIT_FAULT, "can't make %s: %s", place, g_strerror(errno));
        if (flock(copy->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
            build_cache_spare(place);
            copy->place = paths_real(place);
            return true;
        }
        close_fd(&copy->lock);
    }
    return false;
}

struct copy *copy_new(const struct repository *repository, struct build_cache *cache,
                      bool is_revision, GError **error)
{
    struct copy *copy = g_new(struct copy, 1);
    *copy = (struct copy){.repository = repository,
                          .sources = g_ptr_array_new_with_free_func(g_free),
                          .installed = g_ptr_array_new_with_free_func(g_free),
                          .shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                          .lock = -1};
    /* The paths of both kinds are equally long, and so cost the same to follow. */
    if (!take_place(copy, cache, is_revision ? "past" : "tree", error)) {
        copy_free(copy);
        return NULL;
    }
    g_autofree char *name = g_path_get_basename(repository->top);
    copy->root = g_build_filename(copy->place, "files", name, NULL);
    if (g_file_test(copy->root, G_FILE_TEST_IS_SYMLINK))
        remove_tree(copy->root);
    g_mkdir_with_parents(copy->root, S_IRWXU);
    copy->fence = fence_new(fence_best_kind(copy->place));
    g_array_append_val(copy->fence->swaps,
                       ((struct folder_pair){intern(repository->top), intern(copy->root)}));
    g_autofree char *whole_cache = g_path_get_dirname(copy->place);
    g_ptr_array_add(copy->fence->writable, (char *)intern(whole_cache));
    return copy;
}

void copy_free(void *data)
{
    struct copy *copy = data;
    if (!copy)
        return;
    close_fd(&copy->lock);
    g_ptr_array_unref(copy->sources);
    g_ptr_array_unref(copy->installed);
    g_hash_table_unref(copy->shared);
    fence_free(copy->fence);
    g_free(copy->root);
    g_free(copy->place);
    g_free(copy);
}
