/* Landlock can only allow, and what it allows of a folder holds for all below. So a folder above
 * one with fewer rights gets none itself: its entries do, and it takes no new ones. */
#include "base/fence_kinds.h"

#include <errno.h>

#ifdef CALLCOST_LINUX
#include <sys/syscall.h>
#endif

#ifdef SYS_landlock_create_ruleset

#include <fcntl.h>
#include <linux/landlock.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Two are newer than some headers. Before version 2, no file could move to another folder. */
enum { REFER = 1 << 13, TRUNCATE = 1 << 14, FIRST_WITH_REFER = 2, FIRST_WITH_TRUNCATE = 3 };

#define READING (LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE)
#define OF_FILES (READING | LANDLOCK_ACCESS_FS_WRITE_FILE | TRUNCATE)
#define ALL_BUT_LISTING ((2ULL * TRUNCATE - 1) & ~LANDLOCK_ACCESS_FS_READ_DIR)

struct ruleset {
    int fd;
    __u64 handled;
    GHashTable *rights;     /* by path, where they are not those of the folder above */
    GHashTable *on_the_way; /* the folders above those that have fewer than all */
};

/* A link is judged by where it leads, and what can't be reached needs no rule. */
static void allow(const struct ruleset *ruleset, const char *path, __u64 rights)
{
    int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat info;
    if (fd < 0)
        return;
    if (fstat(fd, &info) == 0 && !S_ISLNK(info.st_mode)) {
        rights &= ruleset->handled & (S_ISDIR(info.st_mode) ? ALL_BUT_LISTING : OF_FILES);
        syscall(SYS_landlock_add_rule, ruleset->fd, LANDLOCK_RULE_PATH_BENEATH,
                &(struct landlock_path_beneath_attr){rights, fd}, 0);
    }
    close(fd);
}

static void allow_below(const struct ruleset *ruleset, const char *path, __u64 rights)
{
    if (!g_hash_table_contains(ruleset->on_the_way, path)) {
        allow(ruleset, path, rights);
        return;
    }
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        if (!g_hash_table_contains(ruleset->rights, inner))
            allow_below(ruleset, inner, rights);
    }
}

static void set_rights(const struct ruleset *ruleset, const char *path, __u64 rights)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return;
    g_hash_table_insert(ruleset->rights, (char *)path, GUINT_TO_POINTER(rights));
    for (const char *end = strchr(path, '/'); end && rights != ALL_BUT_LISTING;
         end = strchr(end + 1, '/'))
        g_hash_table_add(ruleset->on_the_way, g_strndup(path, (gsize)MAX(end - path, 1)));
}

bool fence_enter_landlock(const struct fence *fence)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version < FIRST_WITH_REFER) {
        errno = ENOSYS;
        return false;
    }
    g_autoptr(GHashTable) rights = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) on_the_way = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct landlock_ruleset_attr attributes = {
        .handled_access_fs = ALL_BUT_LISTING & ~(version < FIRST_WITH_TRUNCATE ? TRUNCATE : 0ULL)};
    struct ruleset ruleset = {
        (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0),
        attributes.handled_access_fs, rights, on_the_way};
    if (ruleset.fd < 0)
        return false;
    set_rights(&ruleset, "/", ALL_BUT_LISTING);
    for (guint i = 0; i < fence->read_only->len; i++)
        set_rights(&ruleset, fence->read_only->pdata[i], READING);
    for (guint i = 0; i < fence->writable->len; i++)
        set_rights(&ruleset, fence->writable->pdata[i], ALL_BUT_LISTING);
    for (guint i = 0; i < fence->swaps->len; i++)
        set_rights(&ruleset, g_array_index(fence->swaps, struct folder_pair, i).original,
                   fence->may_read_originals ? READING : 0);
    GHashTableIter each;
    g_hash_table_iter_init(&each, rights);
    for (void *path, *granted; g_hash_table_iter_next(&each, &path, &granted);)
        allow_below(&ruleset, path, GPOINTER_TO_UINT(granted));
    return prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
           syscall(SYS_landlock_restrict_self, ruleset.fd, 0) == 0;
}

#else

bool fence_enter_landlock(const struct fence *fence)
{
    (void)fence;
    errno = ENOSYS;
    return false;
}

#endif
