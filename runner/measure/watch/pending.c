#include "measure/watch/pending.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "machine/sysfile.h"
#include "trace/thread.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

/* As in "it_value: (4, 999000000)". */
static double field_ns(const char *facts, const char *name)
{
    g_autofree char *pair = sysfile_field(facts, name);
    if (!pair || *pair != '(')
        return 0;
    char *rest = NULL;
    double seconds = strtod(pair + 1, &rest);
    return seconds * NS_PER_SECOND + (*rest ? strtod(rest + 1, NULL) : 0);
}

/* Only a process itself can read its alarm, but one that isn't ready for it would die of it. */
static bool expects_alarm(pid_t pid)
{
    enum signal_action action = thread_signal_action(pid, SIGALRM);
    return action == SIGNAL_HANDLED || action == SIGNAL_BLOCKED;
}

/* Schedulers and profilers interrupt a program with the signals that are meant for CPU time. */
static bool has_posix_timer(pid_t pid)
{
    g_autofree char *timers = procfs_text(pid, "timers");
    for (const char *rest = timers; *(rest = procfs_after(rest, "\nsignal:"));) {
        long signal = strtol(rest, NULL, 10);
        if (signal != SIGVTALRM && signal != SIGPROF)
            return true;
    }
    return false;
}

bool pending_timer_ns(struct worker *worker, struct job *job, double *ns)
{
    pid_t pid = worker->channel->pid;
    g_autoptr(GArray) fds = procfs_ids(pid, "fdinfo");
    struct told_timers told;
    bool done = worker_timers(worker, job, &told);
    bool has_unread = (!told.include_alarm && expects_alarm(pid)) ||
                      (!job->probe->program->is_native && has_posix_timer(pid));
    *ns = has_unread ? INFINITY : told.longest_ns;
    for (guint i = 0; i < fds->len; i++) {
        g_autofree char *facts =
            sysfile_text("/proc/%d/fdinfo/%d", pid, g_array_index(fds, int, i));
        *ns = fmax(*ns, fmax(field_ns(facts, "it_value"), field_ns(facts, "it_interval")));
    }
    return done;
}

bool pending_in_polled_ring(pid_t pid)
{
    g_autoptr(GArray) threads = procfs_ids(pid, "task");
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *name = procfs_text(g_array_index(threads, pid_t, i), "comm");
        if (name && g_str_has_prefix(name, "iou-sqp-"))
            return true;
    }
    return false;
}
