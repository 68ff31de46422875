/* The choice of how many calls make a batch and how many batches a round. */
#include "measure/stages.h"

#include "base/clock.h"

#include <math.h>

enum {
    MOST_CALLS = 1 << 22, /* a loop that a JIT removed never gets long */
    LONG_BATCHES = 8,     /* how many make a round once they hold rare work */
    MOST_TRIAL_BATCHES = 4096,
    WARM_CALLS = 48,
};

#define RARE_WORK_LIMIT_NS NS_PER_SECOND

/* Batches are short so that few of them meet an interrupt or another task. */
struct effort {
    double batch_ns;
    unsigned batches;
    /* The trial for rare work lasts for this long and this many calls, within the limit. */
    double trial_ns, trial_calls;
    double limit_ns; /* also for a round */
};

static struct effort effort_for(const struct job *job)
{
    /* Users' calls may hide anything, and they ask about differences of a few percent. */
    static const struct effort users = {100 * NS_PER_US, 31, 8 * NS_PER_MS, 2500, 400 * NS_PER_MS};
    static const struct effort rivals = {100 * NS_PER_US, 91, 8 * NS_PER_MS, 2500, 400 * NS_PER_MS};
    /* A guest has a collector, and leaves the caches cold for whoever comes next. */
    static const struct effort guest = {200 * NS_PER_US, 9, 4 * NS_PER_MS, 0, 20 * NS_PER_MS};
    static const struct effort native = {40 * NS_PER_US, 5, 0, 0, 20 * NS_PER_MS};
    static const struct effort among_guests = {200 * NS_PER_US, 9, 0, 0, 20 * NS_PER_MS};
    if (job->probe->users)
        return job->among_rivals ? rivals : users;
    return !job->probe->program->is_native ? guest : job->among_guests ? among_guests : native;
}

double batch_cost_ns(const struct batch *batch)
{
    return fmax(round_of(batch, 1).mean_ns, 1e-3);
}

static double calls_for(double batch_ns, double call_ns)
{
    return CLAMP(round(batch_ns / call_ns), 1, MOST_CALLS);
}

double batch_next_size(const struct batch *batch, double batch_ns)
{
    return fmin(calls_for(batch_ns, batch_cost_ns(batch)), 32 * batch->calls);
}

/* The cost of a usual call: the least seen once batches have stopped growing. NAN on a fault. Sets
 * `most_calls` to what fits the limit, in case a batch that ran long holds rare work. */
static double find_cost(struct worker *worker, struct job *job, const struct effort *effort,
                        double *most_calls)
{
    double calls = 1;
    double least_ns = INFINITY;
    double made = 0;
    *most_calls = MOST_CALLS;
    /* The first calls are cold, and may well agree with each other. */
    for (unsigned settled = 0; settled < 2 || (made < WARM_CALLS && least_ns < 100 * NS_PER_US);) {
        struct batch batch;
        if (!worker_time(worker, job, calls, &batch))
            return NAN;
        if (made > 0 && job->probe->users)
            *most_calls = fmin(*most_calls, calls_for(effort->limit_ns, batch_cost_ns(&batch)));
        made += calls;
        least_ns = fmin(least_ns, batch_cost_ns(&batch));
        double wanted = fmin(calls_for(effort->batch_ns, least_ns), *most_calls);
        settled = wanted <= 2 * calls ? settled + 1 : 0;
        calls = fmin(wanted, 32 * calls);
    }
    return least_ns;
}

/* Runs batches at the job's pace until they are enough in every way, or the time is up. */
static bool try_batches(struct worker *worker, struct job *job, double least_ns, double least_calls,
                        double limit_ns, struct round *round)
{
    g_autoptr(GArray) batches = g_array_new(FALSE, FALSE, sizeof(struct batch));
    double calls = job->pace.calls;
    double spent_ns = 0;
    while (spent_ns < limit_ns && batches->len < MOST_TRIAL_BATCHES &&
           (batches->len < LONG_BATCHES || spent_ns < least_ns ||
            batches->len * calls < least_calls)) {
        struct batch batch;
        if (!worker_time(worker, job, calls, &batch))
            return false;
        g_array_append_val(batches, batch);
        spent_ns += fmax(batch_cost_ns(&batch) * calls, job->pace.batch_ns / 4);
    }
    *round = round_of((struct batch *)batches->data, batches->len);
    return true;
}

/* In calls. Where the rare work is most of a user's call and a round can hold it only a few times,
 * one more or less would show: such a round gets more time, and whole thousands of calls. */
static double longest_batch(const struct job *job, double mean_ns, double usual_ns)
{
    double fitting = calls_for(effort_for(job).limit_ns / LONG_BATCHES, mean_ns);
    if (!job->probe->users || mean_ns < 2 * usual_ns)
        return fitting;
    double step = 1000.0 / LONG_BATCHES;
    double calls = CLAMP(calls_for(RARE_WORK_LIMIT_NS / LONG_BATCHES, mean_ns), fitting,
                         fmax(fitting, 2 * step));
    return calls < step / 2 ? calls : step * round(calls / step);
}

/* Lengthens the batches until the usual one costs what they cost on average. */
static bool lengthen(struct worker *worker, struct job *job, const struct round *trial,
                     double usual_ns)
{
    struct pace *pace = &job->pace;
    double most = longest_batch(job, trial->mean_ns, usual_ns);
    pace->has_rare_work = true;
    pace->batches = LONG_BATCHES;
    /* Shorter than the trial that found the work, they could all miss it and seem to agree. */
    pace->calls = fmin(most, ceil(fmax(trial->calls, effort_for(job).trial_calls) / LONG_BATCHES));
    for (;;) {
        struct round round;
        if (!try_batches(worker, job, 0, 0, INFINITY, &round))
            return false;
        bool agrees = batches_agree(&round);
        if (agrees || pace->calls >= most) {
            pace->uneven_mean_ns = agrees ? 0 : fmax(round.mean_ns, trial->mean_ns);
            return true;
        }
        pace->calls = fmin(most, 4 * pace->calls);
    }
}

void set_pace(struct job *job, double call_ns)
{
    struct pace *pace = &job->pace;
    if (pace->batch_ns == 0 || pace->has_rare_work)
        return;
    struct effort effort = effort_for(job);
    pace->calls = calls_for(pace->batch_ns, fmax(call_ns, 1e-3));
    double fitting = floor(effort.limit_ns / 8 / (pace->calls * call_ns));
    pace->batches = (unsigned)CLAMP(fitting, call_ns < 10 * NS_PER_MS ? 5 : 1, effort.batches);
}

static bool calibrate(struct worker *worker, struct job *job, struct effort effort)
{
    /* Where reading the clock is slow, a batch has to be longer for that not to count. */
    double overhead_ns = INFINITY;
    for (int i = 0; i < 2; i++) {
        struct batch empty;
        if (!worker_time(worker, job, 0, &empty))
            return false;
        overhead_ns = fmin(overhead_ns, empty.wall_ns);
    }
    job->pace.batch_ns = effort.batch_ns =
        CLAMP(100 * overhead_ns, effort.batch_ns, 10 * NS_PER_MS);

    double most_calls = 0;
    double call_ns = find_cost(worker, job, &effort, &most_calls);
    if (isnan(call_ns))
        return false;
    set_pace(job, call_ns);
    if (effort.trial_ns == 0 || call_ns * LONG_BATCHES > effort.limit_ns)
        return true;

    job->pace.calls = fmin(job->pace.calls, most_calls);
    /* Twice, the second time for longer, since an interrupt looks like rare work once. */
    struct round trial;
    for (int length = 1; length <= 2; length++) {
        if (!try_batches(worker, job, length * effort.trial_ns, length * effort.trial_calls,
                         length * effort.limit_ns, &trial))
            return false;
        if (!hides_rare_work(&trial)) {
            /* Each batch may still hold the same few slow calls, and then they must stay in it. */
            if (trial.median_ns > 2 * call_ns)
                break;
            return true;
        }
    }
    return lengthen(worker, job, &trial, call_ns);
}

bool warm_up(struct worker *worker, struct job *job)
{
    struct effort effort = effort_for(job);
    /* A built-in native call is known to be as fast as it gets within a few calls. */
    bool may_change = job->probe->users || !job->probe->program->is_native;
    if (may_change && !settle(worker, job))
        return false;
    if (job->pace.calls == 0)
        return calibrate(worker, job, effort);
    struct batch unused;
    return may_change || worker_time(worker, job, ceil(job->pace.calls / 4), &unused);
}

bool rewarm(struct worker *worker, struct job *job)
{
    bool wanted =
        job->probe->program->warmup_batches > 0 && !job->probe->users && !job->pace.has_rare_work;
    struct batch unused;
    for (int i = 0; wanted && i < 3; i++)
        if (!worker_time(worker, job, job->pace.calls, &unused))
            return false;
    return true;
}
