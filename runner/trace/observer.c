#include "trace/observer.h"

#include "base/cleanup.h"
#include "base/process.h"
#include "trace/backend.h"
#include "trace/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HOLDING_US = 20 }; /* between two looks, in which the others get the CPU */

static const struct backend *backend_for(enum observer_kind kind)
{
#ifdef CALLCOST_LINUX
    return kind == OBSERVER_PTRACE ? &ptrace_backend : &seccomp_backend;
#else
    (void)kind;
    return NULL;
#endif
}

struct observer *observer_new(enum observer_kind kind, bool hide_vdso, GError **error)
{
    if (!backend_for(kind)) {
        fail(error, EXIT_FAULT, "this build can't trace: that needs Linux");
        return NULL;
    }
    int ends[2] = {-1, -1};
    int child_end = -1; /* above the descriptors that the child is about to replace */
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0)
        child_end = fcntl(ends[1], F_DUPFD_CLOEXEC, PROCESS_MAX_FDS);
    if (child_end < 0) {
        fail(error, EXIT_FAULT, "can't make a socket pair: %s", g_strerror(errno));
        close_fd(&ends[0]);
    }
    close_fd(&ends[1]);
    if (child_end < 0)
        return NULL;
    struct observer *observer = g_new(struct observer, 1);
    *observer = (struct observer){.backend = backend_for(kind),
                                  .runner_end = ends[0],
                                  .child_end = child_end,
                                  .fd = -1,
                                  .tasks = g_hash_table_new_full(NULL, NULL, NULL, task_free),
                                  .hide_vdso = hide_vdso};
    return observer;
}

struct observer *observer_new_for_command(event_listener *listener, void *data, GError **error)
{
    struct observer *observer = observer_new(OBSERVER_PTRACE, false, error);
    if (observer) {
        observer->of_command = true;
        observer_listen(observer, listener, data);
    }
    return observer;
}

bool observer_before_exec(const struct observer *observer)
{
    return observer->backend->before_exec(observer);
}

bool observer_attach(struct observer *observer, pid_t pid, GError **error)
{
    close_fd(&observer->child_end);
    observer->launched = observer->of_command ? pid : 0;
    observer->root = pid;
    bool attached = observer->backend->attach(observer, error);
    close_fd(&observer->runner_end);
    return attached;
}

void observer_free(struct observer *observer)
{
    if (!observer)
        return;
    if (observer->backend->release)
        observer->backend->release(observer);
    close_fd(&observer->runner_end);
    close_fd(&observer->child_end);
    close_fd(&observer->fd);
    g_hash_table_unref(observer->tasks);
    g_clear_error(&observer->refused);
    g_free(observer);
}

int observer_fd(const struct observer *observer)
{
    return observer->fd;
}

void observer_serve(struct observer *observer)
{
    observer->backend->serve(observer);
    while (observer->held) {
        struct task *task = task_find(observer, observer->held);
        if (task && observer->keeps_holding(observer->data)) {
            if (poll(&(struct pollfd){observer->fd, POLLIN, 0}, 1, 0) > 0)
                observer->backend->serve(observer);
            else
                g_usleep(HOLDING_US);
            cleanup_if_interrupted();
            continue;
        }
        observer->held = 0;
        if (task)
            observer->backend->let_go(task);
    }
}

void observer_hold(struct observer *observer, pid_t thread, bool (*keeps_holding)(void *data))
{
    observer->held = thread;
    observer->keeps_holding = keeps_holding;
}

void observer_overlook(struct observer *observer, pid_t thread)
{
    struct task *before = task_find(observer, observer->overlooked);
    observer->overlooked = thread;
    struct task *task = task_find(observer, thread);
    if (task)
        breakpoints_remove(&task->breakpoints);
    if (before && task_is_heard(before) && observer->backend->watch)
        observer->backend->watch(before);
}

void observer_step(struct observer *observer, pid_t thread)
{
    observer->stepped = thread;
}

bool observer_break_at(struct observer *observer, pid_t thread, const uint64_t *addresses,
                       size_t count)
{
    struct task *task = task_find(observer, thread);
    return task->breakpoints.serial || breakpoints_set(&task->breakpoints, thread, addresses, count,
                                                       task->process == observer->launched);
}

unsigned observer_breakpoints(const struct observer *observer, pid_t thread)
{
    const struct task *task = task_find(observer, thread);
    return task ? breakpoints_unbroken(&task->breakpoints) : 0;
}

GArray *observer_set_threads_aside(struct observer *observer)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct task *task = value;
        task->is_aside = true;
        g_array_append_val(ids, task->id);
    }
    return ids;
}

/* No thread can wake another and go back to sleep during this look: it would stop for the observer
 * on the way. */
bool observer_is_quiet(struct observer *observer, pid_t thread)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);) {
        const struct task *task = value;
        if (task->id == thread || task->is_aside)
            continue;
        enum thread_state state = thread_state(task->process, task->id);
        if (state == THREAD_AWAKE ||
            (state == THREAD_UNSEEN && task->stops_at_syscalls && !task->in_syscall))
            return false;
        if (state == THREAD_UNSEEN && !observer->backend->watch) /* it sees no thread end */
            g_hash_table_iter_remove(&each);
    }
    /* A thread that waits for a seccomp listener looks asleep. */
    struct pollfd pending = {observer->fd, POLLIN, 0};
    return observer->backend->watch || poll(&pending, 1, 0) <= 0 || !(pending.revents & POLLIN);
}

double observer_waited_ns(struct observer *observer)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct task *task = value;
        if (!task->has_run && task->id != observer->overlooked)
            continue;
        double waited_ns = thread_waited_ns(task->process, task->id);
        observer->waited_ns += MAX(waited_ns - task->waited_ns, 0);
        task->waited_ns = waited_ns;
        task->has_run = false;
    }
    return observer->waited_ns;
}

void observer_hide_vdso_below(struct observer *observer, bool on)
{
    observer->hides_below = on;
}

bool observer_saw_exec(const struct observer *observer)
{
    return observer->has_execed;
}

const char *observer_refusal(const struct observer *observer)
{
    return observer->refused ? observer->refused->message : NULL;
}

bool observer_hid_vdso(const struct observer *observer)
{
    return observer->hid_vdso;
}

bool observer_take_root_status(struct observer *observer, int *status)
{
    bool is_new = observer->has_root_status;
    observer->has_root_status = false;
    *status = observer->root_status;
    return is_new;
}

void observer_detach(struct observer *observer)
{
    if (observer->backend->detach)
        observer->backend->detach(observer);
}
