#include "measure/conditions.h"

#include "measure/channel/protection.h"

bool run_hides_vdso(const struct run *run, const struct job *job)
{
    return run->plan->no_vdso || job->probe->condition.no_vdso;
}

void condition_admit(struct job *job)
{
    const struct condition *condition = &job->probe->condition;
    const char *obstacle = protection_why_not(condition->protection);
    g_autofree char *shortfall = protection_shortfall(condition->protection);
    if (obstacle)
        result_give_up(job->result, STATUS_SKIPPED, obstacle);
    else if (shortfall)
        warnings_add(job->result->warnings, "partial-condition", shortfall,
                     "measure where the kernel says STIBP: conditional, which takes a CPU with "
                     "sibling threads");
    /* A wrapper may well give it another pid, parent, user or host. */
    job->answered = condition->wrapper && !job->probe->users;
}

void condition_try_observer(struct run *run, struct job *job)
{
    if (!job_is_live(job))
        return;
    if (run_hides_vdso(run, job) && run->observer != OBSERVER_PTRACE) {
        g_autofree char *why = g_strconcat("the vDSO can't be hidden: ", run->why_no_ptrace, NULL);
        result_give_up(job->result, run->plan->no_vdso ? STATUS_FAILED : STATUS_SKIPPED, why);
        return;
    }
    if (!job->probe->condition.wrapper || !(run->plan->count || run->plan->detail))
        return;
    struct job *stand_in = job_stand_in(job->probe, job->result->cpu, run->plan->env);
    worker_close(worker_open(run->plan->open, run_launch(run, job, true), stand_in));
    if (!job_is_live(stand_in)) {
        job->why_unwatched = g_strdup(stand_in->result->reason);
        job->vdso_is_counted = true;
        /* It may not work at all. */
        worker_close(worker_open_loaded(run->plan->open, run_launch(run, job, false), job));
    }
    job_free(stand_in);
}
