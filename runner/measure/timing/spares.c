/* A runtime takes longer to start than to time, so several rounds' workers start side by side. Each
 * is still a fresh process, and is idle from its greeting until its round. */
#include "measure/stages.h"

#include "machine/cpus.h"

#include <sys/resource.h>

enum { MOST_AT_ONCE = 4, MOST_SPARES = 8, AMPLE_DESCRIPTORS = 256 };

struct spare {
    const struct job *job;
    struct worker *worker;
};

static struct worker *take_spare(GArray *spares, const struct job *job)
{
    for (guint i = 0; i < spares->len; i++) {
        struct spare spare = g_array_index(spares, struct spare, i);
        if (spare.job->result->cpu == job->result->cpu && jobs_start_alike(spare.job, job)) {
            g_array_remove_index(spares, i);
            return spare.worker;
        }
    }
    return NULL;
}

/* Spares must not take the descriptors that a round's own workers need. */
static bool has_descriptors_to_spare(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur >= AMPLE_DESCRIPTORS;
}

static unsigned spares_wanted(const struct run *run, const struct job *job, unsigned round)
{
    /* Its first worker shows whether a probe works at all. A compiled one starts at once, and
     * may run its setup as it does. */
    if (round == 0 || job->probe->program->warmup_calls == 0 || job->probe->condition.no_vdso ||
        !has_descriptors_to_spare())
        return 0;
    g_autoptr(GArray) cpus = cpus_allowed();
    unsigned at_once = MIN(CLAMP(cpus->len, 1, MOST_AT_ONCE), job->last_round + 1 - round);
    return MIN(at_once - 1, MOST_SPARES - run->spares->len);
}

struct worker *open_for_round(struct run *run, struct job *job, unsigned round)
{
    struct worker *worker = take_spare(run->spares, job);
    if (worker)
        return worker;
    /* A spare that can't start fails no probe: its round tries again. */
    struct job *stand_in = job_stand_in(job->probe, job->result->cpu, run->plan->env);
    struct launch launch = run_launch(run, job, false);
    struct worker *started[MOST_AT_ONCE] = {NULL};
    worker = worker_start(run->plan->channel, launch, job);
    unsigned count = worker ? spares_wanted(run, job, round) : 0;
    for (unsigned i = 0; i < count; i++)
        started[i] = worker_start(run->plan->channel, launch, stand_in);
    worker = worker_greet(worker, job);
    for (unsigned i = 0; i < count; i++) {
        struct spare spare = {job, worker_greet(started[i], stand_in)};
        if (spare.worker)
            g_array_append_val(run->spares, spare);
    }
    job_free(stand_in);
    return worker;
}

GArray *spares_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct spare));
}

void spares_free(GArray *spares)
{
    for (guint i = 0; i < spares->len; i++)
        worker_close(g_array_index(spares, struct spare, i).worker);
    g_array_unref(spares);
}
