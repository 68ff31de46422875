/* The choice of how many calls make a batch and how many batches a round. */
#include "measure/stages.h"

#include "base/clock.h"
#include "report/counts.h"

#include <math.h>

enum { MOST_CALLS = 1 << 22 }; /* a loop that a JIT removed never gets long */

/* Slow calls get fewer than the least batches, to keep within this. */
#define LONGEST_START_NS (100 * NS_PER_MS)
/* The trial goes beyond a round's budget only for rare work that is known, and up to this. */
#define LONGEST_TRIAL_NS (2.5 * NS_PER_SECOND)

double batch_cost_ns(const struct batch *batch)
{
    return fmax(round_of(batch, 1).loop_ns, 1e-3);
}

static double calls_for(double batch_ns, double call_ns)
{
    return CLAMP(round(batch_ns / fmax(call_ns, 1e-3)), 1, MOST_CALLS);
}

double batch_next_size(const struct batch *batch, double batch_ns)
{
    return fmin(calls_for(batch_ns, batch_cost_ns(batch)), 32 * batch->calls);
}

static double budget_ns(const struct job *job)
{
    return job->effort.most_batches * job->pace.batch_ns;
}

static void set_pace(struct job *job, double call_ns, double wanted_calls)
{
    struct pace *pace = &job->pace;
    pace->calls = calls_for(pace->batch_ns, call_ns);
    double least =
        CLAMP(floor(LONGEST_START_NS / (pace->calls * call_ns)), 1, job->effort.least_batches);
    pace->batches = (unsigned)fmax(least, round(wanted_calls / pace->calls));
}

/* Where reading the clock is slow, a batch has to be longer for that not to count. */
static bool allow_for_clock(struct worker *worker, struct job *job)
{
    double overhead_ns = INFINITY;
    for (int i = 0; i < 2; i++) {
        struct batch empty;
        if (!worker_time(worker, job, 0, &empty))
            return false;
        overhead_ns = fmin(overhead_ns, empty.wall_ns);
    }
    job->pace.batch_ns = CLAMP(100 * overhead_ns, job->pace.batch_ns, 10 * NS_PER_MS);
    return true;
}

static double trial_calls(const struct job *job, const struct round *last)
{
    const struct syscalls *counted = job->result->syscalls;
    double calls = fmin(job->effort.trial_calls, budget_ns(job) / last->loop_low_ns);
    if (calls > 0 && counted) /* such a system call may be a flush that takes long */
        calls = fmax(calls, 2 * fmax(count_longest_period(&counted->by_name),
                                     count_longest_period(&counted->total.by_name)));
    return fmin(calls, LONGEST_TRIAL_NS / last->loop_ns);
}

bool pace_first_round(struct worker *worker, struct job *job, const struct round *last)
{
    if (!allow_for_clock(worker, job))
        return false;
    set_pace(job, last->loop_ns, trial_calls(job, last));
    return true;
}

bool round_has_room(const struct job *job, const struct round *round)
{
    double batch_ns = fmax(round->loop_ns * job->pace.calls, job->pace.batch_ns);
    return job->pace.batch_ns > 0 &&
           2 * batch_ns * round->calls / job->pace.calls <= 1.25 * budget_ns(job);
}

void pace_next_round(struct job *job, const struct round *round)
{
    if (job->pace.batch_ns == 0)
        return;
    /* The error falls with the root of the calls. */
    double needed = isnan(round->error) ? 0 : pow(round->error / job->effort.precision, 2);
    set_pace(job, round->loop_ns, round->calls * fmin(needed, 1));
}
