#include "measure/watch/pending.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "machine/sysfile.h"

#include <math.h>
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

bool pending_timer_ns(struct worker *worker, struct job *job, double *ns)
{
    *ns = 0;
    pid_t pid = worker->channel->pid;
    g_autoptr(GArray) fds = procfs_ids(pid, "fdinfo");
    bool done = worker_timer_ns(worker, job, ns);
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
