/* Warm-up: calls are made until their time has stopped falling and their runtime has stopped
 * compiling them. */
#include "measure/stages.h"

#include "base/clock.h"

#include <math.h>

enum { BATCHES_IN_STRETCH = 16 };

#define FIRST_STRETCH_NS (1 * NS_PER_MS)
/* A slow call need not reach its runtime's number of calls, once it has had this long. */
#define AMPLE_NS (1 * NS_PER_SECOND)
#define BUDGET_NS (4 * NS_PER_SECOND)
/* Of a stretch: a smaller fall in its cost, or a smaller part spent compiling, is no change. */
#define SLIGHT_SHARE 0.05

/* Times are without what other tasks took, so a busy machine warms a call as well. */
struct warming {
    double calls, batches, spent_ns;
    double usual_ns; /* what the calls took without their rare work and the compiler's */
    double batch_calls;
};

/* Returns a call's usual cost in the stretch, or NAN on a fault. */
static double run_stretch(struct worker *worker, struct job *job, struct warming *so_far,
                          double stretch_ns)
{
    g_autoptr(GArray) batches = g_array_new(FALSE, FALSE, sizeof(struct batch));
    double batch_ns = stretch_ns / BATCHES_IN_STRETCH;
    for (double end_ns = so_far->spent_ns + stretch_ns; so_far->spent_ns < end_ns;) {
        struct batch batch;
        if (!worker_time(worker, job, so_far->batch_calls, &batch))
            return NAN;
        g_array_append_val(batches, batch);
        so_far->calls += batch.calls;
        so_far->batches++;
        /* A loop that a JIT removed never gets long. */
        so_far->spent_ns += fmax(batch_cost_ns(&batch) * batch.calls, batch_ns / 2);
        so_far->batch_calls = batch_next_size(&batch, batch_ns);
    }
    struct round stretch = round_of((struct batch *)batches->data, batches->len);
    so_far->usual_ns += fmin(stretch.low_ns * stretch.calls, stretch_ns);
    return stretch.low_ns;
}

/* A flat stretch may be a JIT's lower tier, so none is judged before the runtime has had its number
 * of calls. From then on, each is half as long as all before it. */
bool settle(struct worker *worker, struct job *job)
{
    const struct program *program = job->probe->program;
    struct warming so_far = {.batch_calls = 1};
    double least_ns = INFINITY;
    double compiled_ns = 0;
    for (;;) {
        bool had_enough =
            so_far.spent_ns >= AMPLE_NS ||
            (so_far.calls >= program->warmup_calls && so_far.batches >= program->warmup_batches);
        double stretch_ns =
            CLAMP(so_far.usual_ns / (had_enough ? 2 : 8), FIRST_STRETCH_NS, AMPLE_NS / 2);
        double cost_ns = run_stretch(worker, job, &so_far, stretch_ns);
        double compiled_before_ns = compiled_ns;
        if (isnan(cost_ns) || !worker_compiled_ns(worker, job, &compiled_ns))
            return false;
        bool is_changing = cost_ns < (1 - SLIGHT_SHARE) * least_ns ||
                           compiled_ns - compiled_before_ns > SLIGHT_SHARE * stretch_ns;
        least_ns = fmin(least_ns, cost_ns);
        /* Of a call that takes all of the budget, nothing can be told. */
        if ((had_enough && !is_changing) || so_far.spent_ns >= BUDGET_NS) {
            job->unsettled_rounds += is_changing && so_far.batches > 1;
            return true;
        }
    }
}
