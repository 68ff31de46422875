#include "measure/conditions.h"

#include "measure/channel/protection.h"

static void warn_of_override(struct job *job)
{
    g_autofree char *message = g_strdup_printf(
        "it was built for this machine, with %s, and not with the value that the shell exports",
        job->probe->overridden);
    warnings_add(job->result->warnings, "other-target", message,
                 "unset that variable, or run callcost on the machine that it names");
}

void condition_admit(struct job *job)
{
    const struct condition *condition = &job->probe->condition;
    const char *obstacle = protection_why_not(condition->protection);
    if (condition->one_cpu && job->result->cpu == NO_CPU)
        obstacle = "this system pins no thread to a CPU";
    g_autofree char *shortfall = protection_shortfall(condition->protection);
    if (obstacle)
        result_give_up(job->result, STATUS_SKIPPED, obstacle);
    else if (shortfall)
        warnings_add(job->result->warnings, "partial-condition", shortfall,
                     "measure where the kernel says STIBP: conditional, which takes a CPU with "
                     "sibling threads");
    if (job->probe->overridden)
        warn_of_override(job);
    /* A wrapper may well give it another pid, parent, user or host. */
    job->answered = condition->wrapper && job->effort.checks_answer;
}

void condition_try_observer(struct run *run, struct job *job)
{
    if (!job_is_live(job))
        return;
    if (job->probe->condition.no_vdso && run->observer != OBSERVER_PTRACE) {
        g_autofree char *why = g_strconcat("the vDSO can't be hidden: ", run->why_no_ptrace, NULL);
        result_give_up(job->result, job->probe->condition.text ? STATUS_SKIPPED : STATUS_FAILED,
                       why);
        return;
    }
    if (!job->probe->condition.wrapper || (run->plan->no_count && !run->plan->detail))
        return;
    struct job *stand_in = job_stand_in(job->probe, job->result->cpu, run->plan->env);
    worker_close(worker_open(run->plan->channel, run_launch(run, job, true), stand_in));
    if (!job_is_live(stand_in)) {
        job->why_unwatched = g_strdup(stand_in->result->reason);
        job->vdso_is_counted = true;
        /* It may not work at all. */
        worker_close(worker_open_loaded(run->plan->channel, run_launch(run, job, false), job));
    }
    job_free(stand_in);
}
