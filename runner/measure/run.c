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

void run_plan_stages(struct run *run, const struct job *job)
{
    const struct plan *plan = run->plan;
    const double pieces[STAGES] = {
        [STAGE_VDSO] = !plan->no_count,
        [STAGE_COUNT] = !plan->no_count,
        [STAGE_FIRST_ROUND] = !plan->no_time,
        [STAGE_ROUND] = plan->no_time ? 0 : (double)plan->rounds - 1,
        [STAGE_DETAIL] = plan->detail,
        [STAGE_SCALE] = plan->scale != NULL,
    };
    for (enum stage stage = 0; stage < STAGES; stage++)
        run->progress.planned[stage] += pieces[stage] * stage_seconds(stage, job->probe);
}

static void tell(struct run *run, enum stage stage, const struct job *job, double usual)
{
    static const char *const verbs[STAGES] = {"preparing", "counting",  "timing",
                                              "timing",    "detailing", "scaling"};
    double left = progress_begin(&run->progress, stage, usual, clock_now_ns() / NS_PER_SECOND);
    if (run->plan->progress) {
        g_autofree char *text = g_strconcat(verbs[stage], " ", job->probe->id, NULL);
        run->plan->progress(text, left);
    }
}

void run_progress(struct run *run, enum stage stage, const struct job *job)
{
    tell(run, stage, job, stage_seconds(stage, job->probe));
}

/* A reference is timed beside each group of its round, and was planned for once. */
void run_progress_in_round(struct run *run, struct job *job, unsigned round)
{
    enum stage stage = round == 0 ? STAGE_FIRST_ROUND : STAGE_ROUND;
    tell(run, stage, job, job->rounds_begun > round ? 0 : stage_seconds(stage, job->probe));
    job->rounds_begun = round + 1;
}
