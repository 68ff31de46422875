/* A mount namespace, in which each stand-in lies over its original. It needs Linux 5.12. */
#include "base/fence_kinds.h"

#include <errno.h>

#ifdef CALLCOST_LINUX
#include <sys/syscall.h>
#endif

#ifdef SYS_mount_setattr

#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { RECURSIVELY = 0x8000 }; /* AT_RECURSIVE */

struct mount {
    int fd;
    const char *target;
};

static bool write_setting(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && dprintf(fd, "%s", text) > 0 && close(fd) == 0;
}

/* Without privileges it takes a user namespace, in which the user stays who they are. */
static bool unshare_mounts(void)
{
    g_autofree char *user = g_strdup_printf("%u %u 1", geteuid(), geteuid());
    g_autofree char *group = g_strdup_printf("%u %u 1", getegid(), getegid());
    return unshare(CLONE_NEWNS) == 0 || (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
                                         write_setting("/proc/self/setgroups", "deny") &&
                                         write_setting("/proc/self/uid_map", user) &&
                                         write_setting("/proc/self/gid_map", group));
}

static bool set_attributes(int fd, const char *path, struct mount_attr attributes)
{
    return syscall(SYS_mount_setattr, fd, path, AT_EMPTY_PATH | RECURSIVELY, &attributes,
                   sizeof attributes) == 0;
}

/* Takes hold of a folder as it is seen now. One that doesn't exist is passed over. */
static bool take(GArray *mounts, const char *source, const char *target, bool is_writable)
{
    struct mount mount = {(int)syscall(SYS_open_tree, AT_FDCWD, source,
                                       OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | RECURSIVELY),
                          target};
    if (mount.fd < 0)
        return errno == ENOENT;
    g_array_append_val(mounts, mount);
    return is_writable ||
           set_attributes(mount.fd, "", (struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY});
}

static bool take_each(GArray *mounts, const GPtrArray *folders, bool is_writable)
{
    bool taken = true;
    for (guint i = 0; taken && i < folders->len; i++)
        taken = take(mounts, folders->pdata[i], folders->pdata[i], is_writable);
    return taken;
}

static int outermost_first(const void *a, const void *b)
{
    return strcmp(((const struct mount *)a)->target, ((const struct mount *)b)->target);
}

static bool attach(GArray *mounts)
{
    g_array_sort(mounts, outermost_first);
    for (guint i = 0; i < mounts->len; i++) {
        const struct mount *mount = &g_array_index(mounts, struct mount, i);
        if ((access(mount->target, F_OK) != 0 &&
             g_mkdir_with_parents(mount->target, S_IRWXU) != 0) ||
            syscall(SYS_move_mount, mount->fd, "", AT_FDCWD, mount->target,
                    MOVE_MOUNT_F_EMPTY_PATH) != 0)
            return false;
    }
    g_array_set_size(mounts, 0);
    return true;
}

bool fence_enter_mounts(const struct fence *fence)
{
    g_autoptr(GArray) mounts = g_array_new(FALSE, FALSE, sizeof(struct mount));
    bool done = unshare_mounts() &&
                set_attributes(AT_FDCWD, "/", (struct mount_attr){.propagation = MS_SLAVE});
    for (guint i = 0; done && i < fence->swaps->len; i++) {
        const struct folder_pair *swap = &g_array_index(fence->swaps, struct folder_pair, i);
        if (g_file_test(swap->original, G_FILE_TEST_EXISTS))
            done = take(mounts, swap->stand_in, swap->original, true);
    }
    done = done && take_each(mounts, fence->read_only, false) &&
           take_each(mounts, fence->writable, true);
    /* The view of an original shows that. In any other, the stand-ins are in place. */
    for (int after_swaps = 0; after_swaps <= 1; after_swaps++) {
        for (guint i = 0; done && i < fence->views->len; i++) {
            const struct folder_pair *view = &g_array_index(fence->views, struct folder_pair, i);
            if (fence_keeps_out(fence, view->original) != after_swaps)
                done = take(mounts, view->original, view->stand_in, false);
        }
        done = done && attach(mounts);
    }
    return done;
}

#else

bool fence_enter_mounts(const struct fence *fence)
{
    (void)fence;
    errno = ENOSYS;
    return false;
}

#endif
