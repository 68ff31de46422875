#include "measure/watch/pending.h"

#include "base/clock.h"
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
    g_auto(GStrv) fds = thread_accounts_exist() ? sysfile_names("/proc/%d/fdinfo", pid) : NULL;
    bool done = worker_timer_ns(worker, job, ns);
    for (char **fd = fds; fd && *fd; fd++) {
        g_autofree char *facts = sysfile_text("/proc/%d/fdinfo/%s", pid, *fd);
        *ns = fmax(*ns, fmax(field_ns(facts, "it_value"), field_ns(facts, "it_interval")));
    }
    return done;
}

bool pending_in_polled_ring(pid_t pid)
{
    g_auto(GStrv) threads = thread_accounts_exist() ? sysfile_names("/proc/%d/task", pid) : NULL;
    for (char **thread = threads; thread && *thread; thread++) {
        g_autofree char *name = sysfile_text("/proc/%d/task/%s/comm", pid, *thread);
        if (name && g_str_has_prefix(name, "iou-sqp-"))
            return true;
    }
    return false;
}
