#include "compile/build_cache.h"

#include "base/cleanup.h"
#include "base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNFINISHED "unfinished-"

enum { DEFAULT_MIB = 1024, MOST_ENTRIES = 200, LOCK_TRIES = 500 };

struct build_cache {
    char *root;       /* NULL until it is needed */
    int lock;         /* shared while a run uses the user's cache, or -1 */
    char *unfinished; /* this run's own folder, or NULL */
    unsigned builds;
    void (*notify)(const char *text);
};

struct entry {
    char *path;
    double used, bytes;
};

struct build_cache *build_cache_new(void (*notify)(const char *text))
{
    struct build_cache *cache = g_new0(struct build_cache, 1);
    cache->lock = -1;
    cache->notify = notify;
    return cache;
}

static bool is_private(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
           !(info.st_mode & (S_IWGRP | S_IWOTH));
}

/* Whoever can write to a folder above could put another cache in this one's place. */
static bool can_be_swapped(const char *path)
{
    g_autofree char *parent = g_strdup(path);
    for (char *slash = strrchr(parent, '/'); slash && slash != parent;
         slash = strrchr(parent, '/')) {
        *slash = '\0';
        struct stat info;
        if (stat(parent, &info) != 0 || (info.st_uid != 0 && info.st_uid != geteuid()))
            return true;
        bool is_own_group = info.st_gid == geteuid() && info.st_gid == getegid();
        mode_t others = is_own_group ? S_IWOTH : S_IWOTH | S_IWGRP;
        if ((info.st_mode & others) && !(info.st_mode & S_ISVTX))
            return true;
    }
    return false;
}

char *build_cache_users_folder(void)
{
    const char *base = g_getenv("XDG_CACHE_HOME");
    const char *home = g_getenv("HOME");
    g_autofree char *path = NULL;
    if (base && g_path_is_absolute(base))
        path = g_build_filename(base, "callcost", NULL);
    else if (home && g_path_is_absolute(home) && g_file_test(home, G_FILE_TEST_IS_DIR))
        path = g_build_filename(home, ".cache", "callcost", NULL);
    return path && g_mkdir_with_parents(path, S_IRWXU) == 0 ? realpath(path, NULL) : NULL;
}

/* Only pruning holds the lock exclusively, and not for long, unless that run was stopped. */
static int lock_shared(const char *folder)
{
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int tries = 0; lock >= 0 && tries < LOCK_TRIES; tries++) {
        if (flock(lock, LOCK_SH | LOCK_NB) == 0)
            return lock;
        if (errno != EWOULDBLOCK)
            break;
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
        cleanup_if_interrupted();
    }
    if (lock >= 0)
        close(lock);
    return -1;
}

static void notify_of_distrust(const struct build_cache *cache)
{
    g_autofree char *text =
        g_strdup_printf("not using the cache %s: others can write to it", cache->root);
    cache->notify(text);
}

static void open_users_cache(struct build_cache *cache)
{
    if (cache->root)
        return;
    cache->root = build_cache_users_folder();
    if (cache->root && is_private(cache->root) && !can_be_swapped(cache->root))
        cache->lock = lock_shared(cache->root);
    else if (cache->root)
        notify_of_distrust(cache);
    if (!cache->root)
        cache->root = g_strdup("");
}

static double bytes_seen; /* nftw() passes no data of the caller's */

static int add_size(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)path, (void)place;
    if (kind == FTW_F)
        bytes_seen += (double)info->st_size;
    return 0;
}

static double bytes_in(const char *folder)
{
    bytes_seen = 0;
    nftw(folder, add_size, 4, FTW_PHYS);
    return bytes_seen;
}

/* An empty file that is named after the entry's size shows that no crash or cleaner cut it short.
 */
static char *seal_of(const char *folder)
{
    return g_strdup_printf("%s/bytes-%.0f", folder, bytes_in(folder));
}

static char *touched(char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
    return path;
}

char *build_cache_find(struct build_cache *cache, const char *key)
{
    open_users_cache(cache);
    g_autofree char *path = g_build_filename(cache->root, key, NULL);
    if (cache->lock < 0 || !is_private(path))
        return NULL;
    g_autofree char *seal = seal_of(path);
    if (g_file_test(seal, G_FILE_TEST_EXISTS))
        return touched(g_steal_pointer(&path));
    g_autofree char *aside = build_cache_begin(cache, NULL);
    if (aside)
        rename(path, aside);
    return NULL;
}

static void remove_unfinished(void *data)
{
    struct build_cache *cache = data;
    remove_tree(cache->unfinished);
}

static bool make_unfinished(struct build_cache *cache, GError **error)
{
    open_users_cache(cache);
    if (cache->lock >= 0) {
        cache->unfinished = g_build_filename(cache->root, UNFINISHED "XXXXXX", NULL);
        cleanup_add(remove_unfinished, cache);
        if (mkdtemp(cache->unfinished))
            return true;
        cleanup_remove(remove_unfinished, cache);
        g_free(cache->unfinished);
    }
    cache->unfinished = g_strdup(scratch_new(error));
    return cache->unfinished != NULL;
}

static bool is_writing_to_users_cache(const struct build_cache *cache)
{
    return cache->unfinished && cache->lock >= 0 &&
           g_str_has_prefix(strrchr(cache->unfinished, '/') + 1, UNFINISHED);
}

char *build_cache_begin(struct build_cache *cache, GError **error)
{
    if (!cache->unfinished && !make_unfinished(cache, error))
        return NULL;
    g_autofree char *path = g_strdup_printf("%s/%u", cache->unfinished, ++cache->builds);
    if (mkdir(path, S_IRWXU) == 0)
        return g_steal_pointer(&path);
    fail(error, EXIT_FAULT, "can't make the folder %s: %s", path, g_strerror(errno));
    return NULL;
}

char *build_cache_publish(struct build_cache *cache, const char *folder, const char *key)
{
    g_autofree char *path = g_build_filename(cache->root, key, NULL);
    g_autofree char *seal = seal_of(folder);
    g_file_set_contents_full(seal, "", 0, G_FILE_SET_CONTENTS_NONE, S_IRUSR, NULL);
    /* When another run was first, this one goes on with its own copy. */
    if (is_writing_to_users_cache(cache) && rename(folder, path) == 0)
        return g_steal_pointer(&path);
    return g_strdup(folder);
}

char *build_cache_store(struct build_cache *cache, const char *key)
{
    const char *parent = is_writing_to_users_cache(cache) ? cache->root : cache->unfinished;
    return touched(g_build_filename(parent, key, NULL));
}

static GHashTable *spared; /* paths; whichever cache is freed last does the removing */

void build_cache_spare(const char *path)
{
    if (!spared)
        spared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(spared, g_strdup(path));
}

static int latest_first(const void *a, const void *b)
{
    double difference = ((const struct entry *)b)->used - ((const struct entry *)a)->used;
    return (difference > 0) - (difference < 0);
}

/* No other run is going, so whatever is unfinished was left by one that was killed. */
static GArray *list_entries(const char *root)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    g_autoptr(GDir) folder = g_dir_open(root, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(root, name, NULL);
        struct stat info;
        if (g_str_has_prefix(name, UNFINISHED)) {
            remove_tree(path);
        } else if (g_regex_match_simple("-[0-9a-f]{32}$", name, G_REGEX_RAW, 0) &&
                   !(spared && g_hash_table_contains(spared, path)) && lstat(path, &info) == 0) {
            double bytes = bytes_in(path);
            double used = (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec / 1e9;
            struct entry entry = {g_steal_pointer(&path), used, bytes};
            g_array_append_val(entries, entry);
        }
    }
    g_array_sort(entries, latest_first);
    return entries;
}

static void prune(const struct build_cache *cache)
{
    const char *root = cache->root;
    guint64 mib = DEFAULT_MIB;
    const char *setting = g_getenv("CALLCOST_CACHE_MIB");
    if (setting && !g_ascii_string_to_unsigned(setting, 10, 0, G_MAXUINT32, &mib, NULL)) {
        cache->notify("CALLCOST_CACHE_MIB is no whole number, so the usual size holds");
        mib = DEFAULT_MIB;
    }
    double room = (double)mib * 1024 * 1024;
    unsigned kept = 0;
    g_autofree char *doomed = g_build_filename(root, UNFINISHED "removal", NULL);
    g_autoptr(GArray) entries = list_entries(root);
    for (guint i = 0; i < entries->len; i++) {
        struct entry *entry = &g_array_index(entries, struct entry, i);
        if (kept < MOST_ENTRIES && entry->bytes <= room) {
            kept++;
            room -= entry->bytes;
        } else if (rename(entry->path, doomed) == 0) { /* so that half an entry is never found */
            remove_tree(doomed);
        }
        g_free(entry->path);
    }
}

void build_cache_free(struct build_cache *cache)
{
    if (!cache)
        return;
    if (is_writing_to_users_cache(cache)) {
        remove_unfinished(cache);
        if (flock(cache->lock, LOCK_EX | LOCK_NB) == 0)
            prune(cache);
        cleanup_remove(remove_unfinished, cache);
    }
    if (cache->lock >= 0)
        close(cache->lock);
    g_free(cache->root);
    g_free(cache->unfinished);
    g_free(cache);
}
