/* Warm-up: calls are made until their time has stopped falling, their runtime has stopped compiling
 * them, and its heap has stopped growing into new pages. */
#include "measure/stages.h"

#include "base/clock.h"
#include "measure/timing/concurrency.h"
#include "measure/timing/replay.h"
#include "measure/timing/yardstick.h"

#include <math.h>

/* The first calls are cold in any language, and may well agree with each other. */
enum { LEAST_CALLS = 48 };

#define BUDGET_NS (4 * NS_PER_SECOND)
/* The part of it that a call gets which could not be warmed up in all of it. */
#define HOPELESS_NS (BUDGET_NS / 4)
/* On top of the budget. It is wall time, so it has room for a busy machine. */
#define COMPILING_BUDGET_NS (30 * NS_PER_SECOND)
/* A heap that grows for longer holds what the call keeps, and will never stop. */
#define MOST_GROWTH_NS NS_PER_SECOND
/* In a shorter stretch, the worker's own garbage passes for growth. */
#define NOISY_GROWTH_NS (2 * NS_PER_MS)

static GArray *batches_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct batch));
}

/* Adds to `batches`. */
static bool run_stretch(struct worker *worker, struct job *job, double stretch_ns, GArray *batches,
                        struct round *stretch)
{
    struct warming *so_far = &job->warming;
    guint first = batches->len;
    double batch_ns = stretch_ns / job->effort.stretch_batches;
    for (double end_ns = so_far->spent_ns + stretch_ns; so_far->spent_ns < end_ns;) {
        struct batch batch;
        if (!concurrency_time(worker, job, fmax(so_far->batch_calls, 1), &batch))
            return false;
        g_array_append_val(batches, batch);
        so_far->calls += batch.calls;
        if (so_far->batches++ == 0)
            so_far->first_ns = batch_cost_ns(&batch);
        /* A loop that a JIT removed never gets long. */
        so_far->spent_ns += fmax(batch_cost_ns(&batch) * batch.calls, batch_ns / 2);
        so_far->batch_calls = batch_next_size(&batch, batch_ns);
    }
    *stretch = round_of(&g_array_index(batches, struct batch, first), batches->len - first);
    so_far->usual_ns += fmin(stretch->loop_low_ns * stretch->calls, stretch_ns);
    return true;
}

static struct round latter_half(const GArray *batches)
{
    guint first = batches->len / 2;
    return round_of(&g_array_index(batches, struct batch, first), batches->len - first);
}

static double calling_ns(const struct warming *so_far)
{
    return fmax(so_far->spent_ns - so_far->compiling_ns - so_far->first_ns, so_far->usual_ns);
}

/* Whether the first touch of new pages took more than a slight share of the stretch. */
static bool heap_is_growing(const struct worker *worker, struct job *job, double bytes_before,
                            double stretch_ns)
{
    struct warming *so_far = &job->warming;
    double bytes = fmax(worker_resident_bytes(worker) - bytes_before, 0);
    so_far->grown_bytes += bytes;
    return job->probe->program->runtime_code.collector && calling_ns(so_far) < MOST_GROWTH_NS &&
           bytes * measure_new_byte_ns() > SLIGHT_SHARE * stretch_ns;
}

static bool has_had_enough(const struct job *job, const struct warming *so_far)
{
    const struct program *program = job->probe->program;
    double calls = job_is_slow(job) ? LEAST_CALLS : MAX(program->warmup_calls, LEAST_CALLS);
    /* Without a JIT only the caches are to be warmed, and a long `before` cools them every time. */
    double warmed_ns = job->probe->before && program->warmup_calls == 0
                           ? so_far->usual_ns
                           : so_far->recent_ns * so_far->calls;
    return so_far->is_replayed || warmed_ns >= calls * SLOW_CALL_NS ||
           (so_far->calls >= calls && so_far->batches >= program->warmup_batches);
}

/* Whether `before` is so slow that the whole budget would leave the call cold too. */
static bool is_hopeless(const struct job *job, const struct round *stretch)
{
    struct warming at_end = job->warming;
    if (!job->probe->before || calling_ns(&at_end) < HOPELESS_NS)
        return false;
    at_end.calls += (BUDGET_NS - calling_ns(&at_end)) / stretch->loop_low_ns;
    at_end.batches = job->probe->program->warmup_batches;
    return !has_had_enough(job, &at_end);
}

/* A flat stretch may be a JIT's lower tier, so none is judged before the runtime has had its number
 * of calls. From then on, each is half as long as all before it, up to a round's budget. */
static bool run_until_steady(struct worker *worker, struct job *job, GArray *batches,
                             struct round *stretch)
{
    struct warming *so_far = &job->warming;
    double longest_ns = job->effort.batch_ns * job->effort.most_batches;
    double compiled_ns = 0;
    if (!worker_compiled_ns(worker, job, &compiled_ns))
        return false;
    for (;;) {
        bool had_enough = has_had_enough(job, so_far);
        double stretch_ns =
            CLAMP(so_far->usual_ns / (had_enough ? 2 : 8), job->effort.stretch_ns, longest_ns);
        double compiled_before_ns = compiled_ns;
        /* What the first calls take, they take once. */
        double bytes_before = so_far->batches > 0 ? worker_resident_bytes(worker) : NAN;
        if (!run_stretch(worker, job, stretch_ns, batches, stretch) ||
            !worker_compiled_ns(worker, job, &compiled_ns))
            return false;
        so_far->compiling_ns += compiled_ns - compiled_before_ns;
        bool is_compiling = compiled_ns - compiled_before_ns > SLIGHT_SHARE * stretch_ns;
        bool is_falling = !(stretch->low_ns >= (1 - SLIGHT_SHARE) * so_far->least_ns);
        double within_calls_ns = stretch_ns * fmin(stretch->mean_ns / stretch->loop_ns, 1);
        bool is_growing = heap_is_growing(worker, job, bytes_before, within_calls_ns);
        so_far->has_filled_new_pages |= is_growing && !is_compiling && stretch_ns > NOISY_GROWTH_NS;
        /* After a collection, a young generation reuses its pages for a while, and then grows on.
         */
        bool touches =
            had_enough && !worker->has_touched_heap && (is_growing || so_far->has_filled_new_pages);
        if (touches && !worker_touch_heap(worker, job))
            return false;
        bool is_changing = is_compiling || is_falling || is_growing || touches;
        so_far->least_ns = fmin(so_far->least_ns, stretch->low_ns);
        so_far->recent_ns = fmin(latter_half(batches).low_ns, stretch->low_ns);
        if (job->effort.may_keep_memory && so_far->grown_bytes >= MOST_GROWTH_BYTES) {
            so_far->ran_out = is_compiling || !had_enough;
            return true;
        }
        if ((had_enough && !is_changing) || calling_ns(so_far) >= BUDGET_NS ||
            so_far->compiling_ns >= COMPILING_BUDGET_NS || is_hopeless(job, stretch)) {
            so_far->ran_out = is_changing || !had_enough;
            return true;
        }
    }
}

bool settle(struct worker *worker, struct job *job, struct round *stretch)
{
    g_autoptr(GArray) batches = batches_new();
    bool had_touched_heap = worker->has_touched_heap;
    job->warming = (struct warming){.least_ns = NAN};
    if (!run_until_steady(worker, job, batches, stretch))
        return false;
    if (job->effort.replays_warm_up && job->replay->len == 0 && !job->warming.ran_out) {
        replay_plan(job, batches);
        job->replay_touches_heap = worker->has_touched_heap && !had_touched_heap;
    }
    return true;
}

bool warm_up(struct worker *worker, struct job *job)
{
    bool is_first = job->rounds->len == 0;
    if (!is_first && !job->effort.warms_every_round) {
        struct batch unused;
        return concurrency_time(worker, job, ceil(job->pace.calls / 4), &unused);
    }
    struct round last;
    if (!settle(worker, job, &last))
        return false;
    concurrency_judge(worker, job);
    return !is_first || pace_first_round(worker, job, &last);
}

bool warm_up_after_replay(struct worker *worker, struct job *job)
{
    if (job->replay->len == 0)
        return warm_up(worker, job);
    g_autoptr(GArray) batches = batches_new();
    struct round last;
    job->warming = (struct warming){.least_ns = NAN, .is_replayed = true};
    if (!run_until_steady(worker, job, batches, &last))
        return false;
    concurrency_judge(worker, job);
    return true;
}

bool stay_settled(struct worker *worker, struct job *job)
{
    g_autoptr(GArray) batches = batches_new();
    struct round stretch;
    if (!run_stretch(worker, job, job->effort.stretch_ns, batches, &stretch))
        return false;
    /* Code that a JIT has thrown away runs many times slower. */
    return stretch.low_ns < 2 * job->warming.least_ns || settle(worker, job, &stretch);
}

bool time_cold(struct worker *worker, struct job *job, struct batch *batch)
{
    double before_ns = 0, after_ns = 0;
    bool done = worker_compiled_ns(worker, job, &before_ns) &&
                concurrency_time(worker, job, job->pace.calls, batch) &&
                worker_compiled_ns(worker, job, &after_ns);
    job->warming.ran_out = done && after_ns - before_ns > SLIGHT_SHARE * batch->wall_ns;
    return done;
}
