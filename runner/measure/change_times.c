#include "measure/change_times.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/sysent.h"
#include "count/files.h"
#include "trace/paths.h"
#include "trace/thread.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef CALLCOST_LINUX
#include <linux/openat2.h>
#include <sys/syscall.h>
#endif

struct change_times {
    bool paths_differ;
    struct files *seen; /* their changed_ns is the latest ctime that was found */
    struct file_use *uses;
};

struct change_times *change_times_new(void)
{
    struct change_times *times = g_new(struct change_times, 1);
    *times = (struct change_times){.seen = files_new()};
    return times;
}

void change_times_free(struct change_times *times)
{
    files_free(times->seen);
    g_free(times);
}

#ifdef CALLCOST_LINUX

static double ctime_ns(int folder, const char *path)
{
    struct stat file;
    if (fstatat(folder, path, &file, AT_EMPTY_PATH) != 0)
        return 0;
    return (double)file.st_ctim.tv_sec * NS_PER_SECOND + (double)file.st_ctim.tv_nsec;
}

static double ctime_in_root_ns(pid_t thread, const char *path)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/root", (int)thread);
    /* After a chroot, the kernel spells folders and descriptors with the new root in front. */
    g_autofree char *prefix = g_file_read_link(link, NULL);
    if (prefix && g_str_has_prefix(path, prefix) && path[strlen(prefix)] == '/')
        path += strlen(prefix);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int root = open(link, O_PATH | O_CLOEXEC);
    int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    double ns = ctime_ns(fd, "");
    close_fd(&fd);
    close_fd(&root);
    return ns;
}

void change_times_see(struct change_times *times, const struct event *event)
{
    if (event->kind != EVENT_RESULT)
        return;
    const struct sysent *row = sysent_of(event->name);
    times->paths_differ |= row->traits & SYSCALL_MOVES_PATHS && !event->failure;
    if (!times->paths_differ || (row->kind != SYSCALL_ASKS && row->kind != SYSCALL_OPENS))
        return;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!event_read_paths(event, NULL, paths) || paths->len == 0)
        return;
    const char *path = paths->pdata[0];
    g_autofree char *folder = *path == '/' ? NULL : thread_folder(event->thread);
    struct file_use *use = files_use(times->seen, &times->uses, folder, path);
    if (!use)
        return;
    double ns = ctime_in_root_ns(event->thread, use->file->path);
    use->file->changed_ns = MAX(use->file->changed_ns, ns);
}

double change_time_ns(struct change_times *times, const char *path)
{
    const struct file_use *use = files_use(times->seen, &times->uses, NULL, path);
    return use && use->file->changed_ns > 0 ? use->file->changed_ns : ctime_ns(AT_FDCWD, path);
}

#else

void change_times_see(struct change_times *times, const struct event *event)
{
    (void)times, (void)event;
}

double change_time_ns(struct change_times *times, const char *path)
{
    (void)times, (void)path;
    return 0;
}

#endif
