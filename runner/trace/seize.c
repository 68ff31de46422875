#include "trace/seize.h"

#ifdef CALLCOST_LINUX

#include "base/descendants.h"
#include "trace/front.h"
#include "trace/refusal.h"
#include "trace/repair.h"
#include "trace/thread.h"
#include "trace/tracee.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

bool seize_thread(const struct observer *observer, pid_t thread)
{
    unsigned options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE |
                       PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    if (!observer->of_command)
        options |= PTRACE_O_EXITKILL;
    return tracee_request(PTRACE_SEIZE, thread, 0, options) == 0;
}

/* One that has ended is refused, and so is one that a seized thread has started: that is traced
 * already, and its parent will announce it. */
static bool is_no_loss(pid_t process, pid_t thread)
{
    char state = thread_read_place(process, thread).state;
    return !state || state == 'Z' || state == 'X' || thread_read_status(thread).tracer == gettid();
}

static bool seize_process(struct observer *observer, pid_t process, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", (int)process);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    for (const char *name; threads && (name = g_dir_read_name(threads));) {
        pid_t id = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (task_find(observer, id))
            continue;
        if (seize_thread(observer, id)) {
            struct task *task = task_add(observer, id, process);
            task->process = process;
            task->repair = repair_new(process, id);
            continue;
        }
        int cause = errno;
        if (!is_no_loss(process, id))
            return refusal_explain(process, id, cause, error);
    }
    return true;
}

bool seize_tree(struct observer *observer, GError **error)
{
    /* A thread that isn't seized yet can start another, so this goes on until none is new. */
    unsigned before = 0;
    do {
        before = observer_threads(observer);
        if (!seize_process(observer, observer->root, error))
            return false;
        g_autoptr(GArray) below = descendants_of(observer->root, front_or_self());
        g_clear_error(&observer->refused);
        for (guint i = 0; i < below->len; i++)
            seize_process(observer, g_array_index(below, pid_t, i),
                          observer->refused ? NULL : &observer->refused);
    } while (observer_threads(observer) > before);
    return before > 0 || refusal_explain(observer->root, observer->root, ESRCH, error);
}

#endif
