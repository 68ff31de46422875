#include "measure/timing/replay.h"

#include "measure/stages.h"

/* The batches from one eighth of them to another. */
static struct round eighths(const GArray *batches, guint first, guint end)
{
    first = first * batches->len / 8;
    end = end * batches->len / 8;
    return round_of(&g_array_index(batches, struct batch, first), end - first);
}

/* A slow call is warmed for a fixed time, in case its own code is what takes so long. Where it was
 * as fast in an early part as at the end, also with the compiler's time, the rest gained nothing.
 */
static guint useful_batches(const struct job *job, const GArray *batches)
{
    if (batches->len < 4 * 8)
        return batches->len;
    double settled_ns = eighths(batches, 6, 8).typical_ns;
    double slight_ns = SLIGHT_SHARE * (settled_ns - job_asked_ns(job));
    for (guint kept = 1; kept <= 4 && settled_ns >= SLOW_CALL_NS; kept++)
        if (eighths(batches, kept, kept + 2).mean_ns <= settled_ns + slight_ns)
            return kept * batches->len / 8;
    return batches->len;
}

void replay_plan(struct job *job, const GArray *batches)
{
    g_array_set_size(job->replay, 0);
    for (guint i = 0, count = useful_batches(job, batches); i < count; i++)
        g_array_append_val(job->replay, g_array_index(batches, struct batch, i).calls);
}

static bool touches_heap(const struct job *job)
{
    return job->replay->len > 0 && job->replay_touches_heap;
}

void replay_start(struct worker *worker, const struct job *job)
{
    if (job->replay->len > 0)
        worker_spread(worker, true);
    for (guint i = 0; i < job->replay->len; i++)
        worker_begin(worker, job, "time", &g_array_index(job->replay, double, i), 1);
    if (touches_heap(job))
        worker_begin(worker, job, "touch", NULL, 0);
}

/* All replies are taken, even after a fault, since other jobs may share the worker. */
bool replay_finish(struct worker *worker, struct job *job)
{
    for (guint i = 0; i < job->replay->len && !worker->lost; i++)
        worker_finish_time(worker, job);
    if (touches_heap(job) && !worker->lost)
        worker_finish_touch(worker, job);
    return job_is_live(job);
}
