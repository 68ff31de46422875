#include "trace/seize.h"

#ifdef CALLCOST_LINUX

#include "base/descendants.h"
#include "base/procfs.h"
#include "trace/front.h"
#include "trace/refusal.h"
#include "trace/repair.h"
#include "trace/thread.h"
#include "trace/tracee.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned options_of(bool dies_with_tracer)
{
    return PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
           PTRACE_O_TRACEVFORK | (dies_with_tracer ? PTRACE_O_EXITKILL : 0);
}

bool seize_thread(const struct observer *observer, pid_t thread)
{
    return tracee_request(PTRACE_SEIZE, thread, 0, options_of(!observer->of_command)) == 0;
}

bool seize_set_fate(pid_t thread, bool dies_with_tracer)
{
    return tracee_request(PTRACE_SETOPTIONS, thread, 0, options_of(dies_with_tracer)) == 0;
}

static void add_seized(struct observer *observer, pid_t process, pid_t id)
{
    /* One that was in an exec is seized after that, when it has become the first. */
    bool has_moved = kill(id, 0) != 0 && errno == ESRCH;
    if (has_moved && task_find(observer, process))
        return;
    struct task *task = task_add(observer, has_moved ? process : id, process);
    task->process = process;
    task->repair = repair_new(process, task->id);
}

/* Returns false for a loss. Sets `has_changed` unless the thread is as it will stay.
 *
 * An exec ends the other threads, and gives the id of the first to the one that has called it. If
 * that one was not seized, nothing tells of it, so the first is asked for even where it is known.
 */
static bool seize_listed(struct observer *observer, pid_t process, pid_t id, bool *has_changed,
                         GError **error)
{
    bool is_known = task_find(observer, id) != NULL;
    if (is_known && id != process)
        return true;
    int cause = 0;
    /* A refusal may have been for the thread that had this id before. */
    for (int asked = 0; asked < 2; asked++) {
        if (seize_thread(observer, id)) {
            add_seized(observer, process, id);
            return *has_changed = true;
        }
        cause = errno;
        char state = thread_read_place(process, id).state;
        *has_changed |= cause == ESRCH;
        /* One that a seized thread has started is traced already, and its parent will announce it.
         */
        if (!state || state == 'Z' || state == 'X' || thread_read_status(id).tracer == gettid())
            return true;
    }
    return refusal_explain(process, id, cause, error);
}

static bool seize_process(struct observer *observer, pid_t process, bool *has_changed,
                          GError **error)
{
    g_autoptr(GArray) threads = procfs_ids(process, "task");
    for (guint i = 0; i < threads->len; i++)
        if (!seize_listed(observer, process, g_array_index(threads, pid_t, i), has_changed, error))
            return false;
    return true;
}

static bool seize_all(struct observer *observer, GError **error)
{
    /* A thread that isn't seized yet can start another, so this goes on until none is new. */
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        if (!seize_process(observer, observer->root, &has_changed, error))
            return false;
        g_autoptr(GArray) below = descendants_of(observer->root, front_or_self());
        g_clear_error(&observer->refused);
        for (guint i = 0; i < below->len; i++)
            seize_process(observer, g_array_index(below, pid_t, i), &has_changed,
                          observer->refused ? NULL : &observer->refused);
    }
    return observer_threads(observer) > 0 ||
           refusal_explain(observer->root, observer->root, ESRCH, error);
}

struct waited {
    pid_t id;
    int status;
};

/* PTRACE_SEIZE waits for an exec that is under way, and that waits until the seized threads that it
 * has ended are reaped. Another thread has to do that, or the process would hang for good. */
static void *reap(void *is_done)
{
    enum { INTERVAL_US = 10000 };
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct waited));
    while (!g_async_queue_timeout_pop(is_done, INTERVAL_US))
        for (struct waited one; (one.id = waitpid(-1, &one.status, WNOHANG | __WCLONE)) > 0;)
            g_array_append_val(all, one);
    return all;
}

bool seize_tree(struct observer *observer, void (*serve)(pid_t id, int status), GError **error)
{
    g_autoptr(GAsyncQueue) is_done = g_async_queue_new();
    GThread *reaper = g_thread_try_new("reaper", reap, is_done, NULL);
    if (!reaper)
        return fail(error, EXIT_FAULT, "can't start a thread to join with");
    bool is_seized = seize_all(observer, error);
    g_async_queue_push(is_done, reaper);
    g_autoptr(GArray) all = g_thread_join(reaper);
    for (guint i = 0; i < all->len; i++) {
        const struct waited *one = &g_array_index(all, struct waited, i);
        serve(one->id, one->status);
    }
    return is_seized;
}

#endif
