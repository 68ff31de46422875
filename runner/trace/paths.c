#include "trace/paths.h"

#include "base/intern.h"
#include "trace/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/uio.h>

/* A letter for each argument: p is a path, d a descriptor, and @ the folder that the next path is
 * relative to. */
static const struct {
    const char *arguments, *names;
} takers[] = {
    {"p", "open creat stat lstat stat64 lstat64 statfs statfs64 access execve chdir chroot mkdir"
          " rmdir unlink readlink chmod chown lchown truncate mknod utime utimes getxattr lgetxattr"
          " setxattr lsetxattr listxattr llistxattr removexattr lremovexattr umount2 memfd_create"},
    {"@p",
     "openat openat2 newfstatat fstatat64 statx faccessat faccessat2 execveat mkdirat mknodat"
     " unlinkat readlinkat fchmodat fchmodat2 fchownat utimensat futimesat name_to_handle_at"},
    {"pp", "rename link symlink mount pivot_root"},
    {"@p@p", "renameat renameat2 linkat"},
    {"p@p", "symlinkat"},
    {"-p", "inotify_add_watch"},
    {"d", "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 close lseek"
          " _llseek fstat fstat64 fstatfs fcntl fcntl64 ioctl flock fsync fdatasync syncfs"
          " sync_file_range ftruncate fallocate fadvise64 readahead getdents getdents64 fchdir"
          " fchmod fchown fgetxattr fsetxattr flistxattr fremovexattr dup dup2 dup3 bind connect"
          " listen accept accept4 shutdown sendto recvfrom sendmsg recvmsg sendmmsg recvmmsg"
          " getsockopt setsockopt getsockname getpeername"},
    {"dd", "sendfile tee"},
    {"d-d", "splice copy_file_range"},
    {"--d", "epoll_ctl"},
    {"----d", "mmap mmap2"},
};

static const char *arguments_of(const char *name)
{
    static GHashTable *by_name;
    if (!by_name) {
        by_name = g_hash_table_new(NULL, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(takers); i++) {
            g_auto(GStrv) names = g_strsplit(takers[i].names, " ", -1);
            for (char **each = names; *each; each++)
                g_hash_table_insert(by_name, (char *)intern(*each), (char *)takers[i].arguments);
        }
    }
    return g_hash_table_lookup(by_name, name);
}

static char *read_string(pid_t thread, uint64_t address)
{
#ifdef CALLCOST_LINUX
    /* In two parts, because a part that touches an unmapped page is not read at all. */
    char text[PATH_MAX + 1] = "";
    size_t to_page_end = PATH_MAX - address % PATH_MAX;
    struct iovec here = {text, PATH_MAX};
    struct iovec there[] = {{GSIZE_TO_POINTER(address), to_page_end},
                            {GSIZE_TO_POINTER(address + to_page_end), PATH_MAX - to_page_end}};
    if (process_vm_readv(thread, &here, 1, there, 2, 0) > 0 && *text)
        return g_strdup(text);
#endif
    (void)thread, (void)address;
    return NULL;
}

static char *path_behind(pid_t thread, int fd)
{
    char link[64];
    g_snprintf(link, sizeof link, "/proc/%d/fd/%d", (int)thread, fd);
    char *path = fd >= 0 && thread_accounts_exist() ? g_file_read_link(link, NULL) : NULL;
    /* "pipe:[1234]" has another number in every run. */
    char *number = path && *path != '/' ? strstr(path, ":[") : NULL;
    if (number && g_ascii_isdigit(number[2]))
        *number = '\0';
    return path;
}

void event_read_paths(const struct event *entry, GPtrArray *paths)
{
    const char *kinds = arguments_of(entry->name);
    for (size_t i = 0; kinds && kinds[i]; i++) {
        char *path = NULL;
        if (kinds[i] == 'd')
            path = path_behind(entry->thread, (int)entry->arguments[i]);
        if (kinds[i] == 'p')
            path = read_string(entry->thread, entry->arguments[i]);
        if (i > 0 && kinds[i - 1] == '@' && (!path || *path != '/')) {
            g_autofree char *folder = path_behind(entry->thread, (int)entry->arguments[i - 1]);
            g_autofree char *relative = path;
            path = folder ? g_build_filename(folder, relative, NULL) : g_steal_pointer(&relative);
        }
        if (path)
            g_ptr_array_add(paths, path);
    }
}

bool event_names_paths(const struct event *entry)
{
    const char *kinds = arguments_of(entry->name);
    bool is_relative_to_descriptor = kinds && *kinds == '@' && (int)entry->arguments[0] >= 0;
    return kinds && strchr(kinds, 'p') && !is_relative_to_descriptor &&
           !g_str_equal(entry->name, "memfd_create");
}
