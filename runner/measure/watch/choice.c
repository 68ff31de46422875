/* The choice between ptrace and seccomp. */
#include "measure/stages.h"

#include "base/intern.h"
#include "catalog/native.h"
#include "count/rates.h"
#include "measure/watch/watcher.h"

#include <string.h>

/* Returns NULL when the observer counts a known raw call rightly, and otherwise why not. */
static char *why_unfit(const struct run *run, enum observer_kind kind)
{
    enum { CALLS = 3 };
    struct probe known = {.program = native_program(),
                          .handle = (char *[]){"builtin", "pid/c/raw", NULL}};
    struct job *job = job_stand_in(&known, run_cpu(run, 0), NULL);
    struct launch launch = run_launch(run, job, true);
    launch.observer = kind;
    launch.hide_vdso = false;
    struct worker *worker = worker_open_loaded(run->plan->channel, launch, job);
    struct watcher *watcher = worker ? watcher_new(worker, job, WATCH_ONLY_CALLS, 0) : NULL;
    struct window *window = window_new(CALLS);
    char *why = NULL;
    if (!watcher || !watcher_begin(watcher) || !watcher_call(watcher, window, false))
        why = g_strdup(job->result->reason);
    else if (window_own(window, intern("getpid")) != CALLS || window_own(window, NULL) != CALLS)
        why = g_strdup_printf("%s miscounted a known call",
                              kind == OBSERVER_PTRACE ? "ptrace" : "seccomp");
    window_free(window);
    watcher_free(watcher);
    worker_close(worker);
    job_free(job);
    return why;
}

void choose_observer(struct run *run)
{
    run->why_no_ptrace = why_unfit(run, OBSERVER_PTRACE);
    if (!run->why_no_ptrace) {
        run->observer = OBSERVER_PTRACE;
        return;
    }
    g_autofree char *why_no_seccomp = why_unfit(run, OBSERVER_SECCOMP);
    if (!why_no_seccomp) {
        run->observer = OBSERVER_SECCOMP;
    } else if (strcmp(why_no_seccomp, run->why_no_ptrace) != 0) {
        g_autofree char *first = run->why_no_ptrace;
        run->why_no_ptrace = g_strconcat(first, ", and ", why_no_seccomp, NULL);
    }
}
