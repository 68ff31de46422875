/* What the stages share. */
#include "measure/stages.h"

#include "base/clock.h"

int run_cpu(const struct run *run, unsigned index)
{
    return run->plan->cpus->len ? g_array_index(run->plan->cpus, int, index) : NO_CPU;
}

struct launch run_launch(const struct run *run, const struct job *job, bool counting)
{
    bool hide_vdso = job->probe->condition.no_vdso;
    return (struct launch){.cpu = job->result->cpu,
                           .counting = counting,
                           .observer = counting || hide_vdso ? run->observer : OBSERVER_NONE,
                           .hide_vdso = hide_vdso,
                           .timeout = run->plan->timeout};
}

double run_weight(const struct job *job)
{
    return job->effort.is_bare_loop ? 1 : 10 + job->probe->program->warmup_calls / 200.0;
}

void run_progress(struct run *run, const char *doing, const struct job *job)
{
    if (run->plan->progress && run->work_done > 0) {
        double spent = (clock_now_ns() - run->started_ns) / NS_PER_SECOND;
        g_autofree char *text = g_strconcat(doing, " ", job->probe->id, NULL);
        run->plan->progress(text,
                            spent * MAX(run->work_total - run->work_done, 0) / run->work_done);
    }
    run->work_done += run_weight(job);
}
