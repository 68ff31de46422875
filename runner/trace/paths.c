#include "trace/paths.h"

#include "base/intern.h"
#include "base/tracee_memory.h"
#include "trace/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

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

/* In steps, since most paths are short and some ways to read are slow. */
static char *read_string(pid_t thread, uint64_t address, bool *is_refused)
{
    enum { STEP = 256, PAGE = 4096 };
    char text[PATH_MAX + STEP];
    *text = '\0';
    size_t length = 0;
    while (address && length < PATH_MAX && !memchr(text, '\0', length)) {
        size_t size = MIN(STEP, PAGE - (address + length) % PAGE);
        ssize_t got = tracee_memory_read(thread, address + length, text + length, size);
        *is_refused |= got == MEMORY_REFUSED;
        if (got <= 0)
            break;
        length += (size_t)got;
    }
    return length > 0 && *text ? g_strndup(text, length) : NULL;
}

static char *path_behind(pid_t thread, int fd, bool *is_refused)
{
    char link[64];
    g_snprintf(link, sizeof link, "/proc/%d/fd/%d", (int)thread, fd);
    g_autoptr(GError) error = NULL;
    char *path = fd >= 0 && thread_accounts_exist() ? g_file_read_link(link, &error) : NULL;
    *is_refused |= g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_ACCES);
    /* "pipe:[1234]" has another number in every run. */
    char *number = path && *path != '/' ? strstr(path, ":[") : NULL;
    if (number && g_ascii_isdigit(number[2]))
        *number = '\0';
    return path;
}

bool event_read_paths(const struct event *entry, GPtrArray *paths)
{
    bool is_refused = false;
    const char *kinds = arguments_of(entry->name);
    for (size_t i = 0; kinds && kinds[i]; i++) {
        char *path = NULL;
        if (kinds[i] == 'd')
            path = path_behind(entry->thread, (int)entry->arguments[i], &is_refused);
        if (kinds[i] == 'p')
            path = read_string(entry->thread, entry->arguments[i], &is_refused);
        if (i > 0 && kinds[i - 1] == '@' && (!path || *path != '/')) {
            g_autofree char *folder =
                path_behind(entry->thread, (int)entry->arguments[i - 1], &is_refused);
            g_autofree char *relative = path;
            path = folder ? g_build_filename(folder, relative, NULL) : g_steal_pointer(&relative);
        }
        if (path && !is_refused)
            g_ptr_array_add(paths, path);
        else
            g_free(path);
    }
    return !is_refused;
}

bool event_names_paths(const struct event *entry)
{
    const char *kinds = arguments_of(entry->name);
    bool is_relative_to_descriptor = kinds && *kinds == '@' && (int)entry->arguments[0] >= 0;
    return kinds && strchr(kinds, 'p') && !is_relative_to_descriptor &&
           !g_str_equal(entry->name, "memfd_create");
}
