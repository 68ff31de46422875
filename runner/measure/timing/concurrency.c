#include "measure/timing/concurrency.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "measure/verdicts.h"

#include <math.h>

/* Helpers that have run for so long without a rest are not waited for. */
#define LONGEST_START_NS NS_PER_SECOND
#define LONGEST_WORK_NS (2 * NS_PER_SECOND)
/* They may take this many times as long by the clock, since the machine may be busy. */
#define PATIENCE 5
#define LONGEST_TRIES_NS (300 * NS_PER_MS)
#define SHORTEST_NAP_NS (10 * NS_PER_US)
/* Of the caller's own CPU time: more than a runtime's housekeeping takes. */
#define NOTABLE_SHARE 0.2

static bool read_helpers(const struct worker *worker, struct helpers_account *account)
{
    struct channel *channel = worker->channel;
    return channel->helpers && channel->helpers->read(channel, account);
}

static double now_ns(struct channel *channel)
{
    double ns = 0;
    struct schedule unused;
    channel->look(channel, &ns, &unused);
    return ns;
}

/* Returns how long the helpers took to come to rest, or NAN if they didn't. Their wait for a CPU is
 * left out as far as their own time shows it. */
static double await_idle_helpers(struct worker *worker, double most_ns)
{
    struct channel *channel = worker->channel;
    struct helpers_account first;
    if (!read_helpers(worker, &first))
        return 0;
    double began_ns = now_ns(channel), awake_ns = NAN, disk_ns = 0;
    struct helpers_account before = first;
    unsigned stops = cleanup_stops_seen();
    for (double looked_ns = began_ns, rest_ns = began_ns;;) {
        enum helpers_state state = channel->helpers->state(channel);
        struct helpers_account after = before;
        read_helpers(worker, &after);
        double worked_ns = helpers_ran_between(&first, &after) + disk_ns;
        /* A search takes time, in which work may pass to a thread that it has already seen. */
        if (state == HELPERS_ASLEEP && helpers_ran_between(&before, &after) == 0)
            return isnan(awake_ns) ? 0 : fmin((awake_ns + rest_ns) / 2 - began_ns, worked_ns);
        double spent_ns = looked_ns - began_ns;
        if (fmin(worked_ns, spent_ns) > most_ns ||
            (spent_ns > PATIENCE * most_ns && stops == cleanup_stops_seen()))
            return NAN;
        if (state != HELPERS_ASLEEP)
            channel->helpers->nap(fmax(spent_ns / 64, SHORTEST_NAP_NS));
        double next_ns = now_ns(channel);
        if (state != HELPERS_ASLEEP) {
            awake_ns = looked_ns;
            rest_ns = next_ns;
        }
        disk_ns += state == HELPERS_AT_DISK ? next_ns - looked_ns : 0;
        looked_ns = next_ns;
        before = after;
    }
}

static void gain_helpers(struct job *job)
{
    if (job->concurrency.has_helpers)
        return;
    job->concurrency.has_helpers = true;
    job->concurrency.needs_other_worker |= job->probe->program->runtime_code.scheduler;
    effort_allow_for_helpers(&job->effort);
    if (job->pace.batch_ns > 0)
        job->pace.batch_ns = fmax(job->pace.batch_ns, job->effort.batch_ns);
}

static void give_up_waiting(struct job *job)
{
    job->concurrency.is_never_idle = true;
    gain_helpers(job);
}

void concurrency_await(struct worker *worker, struct job *job)
{
    if (!job->concurrency.is_never_idle && isnan(await_idle_helpers(worker, LONGEST_WORK_NS)))
        give_up_waiting(job);
}

bool concurrency_load(struct worker *worker, struct job *job, bool shares_process)
{
    struct concurrency *concurrency = &job->concurrency;
    /* A bare loop that turns out to have threads moves to another worker anyway. */
    if (!job->effort.is_bare_loop || shares_process)
        worker_spread(worker, true);
    struct helpers_account before;
    struct helpers_account after;
    bool is_observed = !concurrency->is_judged && read_helpers(worker, &before);
    if (!worker_load(worker, job))
        return false;
    bool is_followed = is_observed || concurrency->has_helpers || job->effort.may_hand_over;
    if (is_followed && !concurrency->is_never_idle &&
        isnan(await_idle_helpers(worker, LONGEST_START_NS)))
        give_up_waiting(job);
    if (is_observed && job->effort.is_bare_loop && read_helpers(worker, &after))
        concurrency->needs_other_worker |= helpers_ran_between(&before, &after) > 0;
    return true;
}

/* The runner shares a CPU with helpers, and may get to the reply only when they are done. */
static double unseen_work_ns(const struct batch *batch)
{
    double late_ns = batch->elapsed_ns - batch->wall_ns;
    double beside_ns = batch->helpers_ns - fmax(batch->wall_ns - batch->cpu_ns, 0);
    return late_ns > LEAST_LOSS_NS && isfinite(beside_ns) ? CLAMP(beside_ns, 0, late_ns) : 0;
}

static bool time_and_wait(struct worker *worker, struct job *job, double calls, double most_ns,
                          struct batch *batch)
{
    if (!worker_time(worker, job, calls, batch))
        return false;
    double unseen_ns = unseen_work_ns(batch);
    double waited_ns = await_idle_helpers(worker, most_ns);
    if (isnan(waited_ns)) {
        give_up_waiting(job);
        verdict_on_endless_work(job->result);
        return true;
    }
    batch->elapsed_ns -= unseen_ns;
    /* Less is no backlog, but the time that a helper takes to go to sleep. */
    batch->left_ns = unseen_ns + waited_ns > LEAST_LOSS_NS ? unseen_ns + waited_ns : 0;
    return true;
}

/* Work that is left grows with the calls. A pool that spins for a while before it sleeps takes as
 * long after one call as after many, and a program would not wait for that. What a compiler does
 * after the first calls comes and goes. */
static bool test_for_spinning(struct worker *worker, struct job *job)
{
    enum { LEAST_TRIES = 2, MOST_TRIES = 16 };
    struct batch batch;
    double after_one_ns = INFINITY, spent_ns = 0;
    job->concurrency.spin_is_tested = true;
    for (int tries = 0; tries < MOST_TRIES && after_one_ns > 0 &&
                        (tries < LEAST_TRIES || spent_ns < LONGEST_TRIES_NS);
         tries++) {
        if (!time_and_wait(worker, job, 1, LONGEST_WORK_NS, &batch))
            return false;
        after_one_ns = fmin(after_one_ns, batch.left_ns);
        spent_ns += batch.wall_ns + batch.left_ns;
    }
    if (after_one_ns == 0)
        return true;
    double calls = 8.0 * MAX(worker->cpus, 1);
    if (!time_and_wait(worker, job, calls, LONGEST_WORK_NS + 2 * calls * after_one_ns, &batch))
        return false;
    if (batch.left_ns > after_one_ns / 2 && batch.left_ns < 2 * after_one_ns)
        give_up_waiting(job);
    return true;
}

static void record_helpers(struct concurrency *concurrency, const struct batch *batch,
                           double helpers_ns)
{
    /* The first call may start what no other does. */
    if (concurrency->batches++ == 1)
        concurrency->helped = concurrency->much_helped = concurrency->helpers_ns =
            concurrency->own_ns = 0;
    concurrency->helped += helpers_ns > 0;
    concurrency->much_helped += helpers_ns > NOTABLE_SHARE * batch->cpu_ns;
    concurrency->helpers_ns += helpers_ns;
    concurrency->own_ns += batch->cpu_ns;
}

bool concurrency_time(struct worker *worker, struct job *job, double calls, struct batch *batch)
{
    struct concurrency *concurrency = &job->concurrency;
    if (concurrency->is_judged)
        worker_spread(worker, concurrency->has_helpers);
    bool waits = job->effort.may_hand_over && !concurrency->is_never_idle &&
                 (concurrency->has_helpers || !concurrency->is_judged);
    struct helpers_account before;
    struct helpers_account after;
    pid_t thread = worker->channel->thread;
    bool is_observed = !concurrency->has_helpers &&
                       (!concurrency->is_judged || job->effort.may_hand_over) &&
                       read_helpers(worker, &before);
    if (!(waits ? time_and_wait(worker, job, calls, LONGEST_WORK_NS, batch)
                : worker_time(worker, job, calls, batch)))
        return false;
    if (is_observed && read_helpers(worker, &after))
        record_helpers(concurrency, batch,
                       thread == worker->channel->thread ? helpers_ran_between(&before, &after)
                                                         : INFINITY);
    bool may_try = !concurrency->spin_is_tested && job->pace.batch_ns > 0;
    if (may_try && batch->left_ns > 0 && !test_for_spinning(worker, job))
        return false;
    if (concurrency->is_never_idle)
        batch->left_ns = 0;
    return true;
}

void concurrency_judge(struct worker *worker, struct job *job)
{
    struct concurrency *concurrency = &job->concurrency;
    const struct program *program = job->probe->program;
    double batches = fmax(concurrency->batches - 1, 1);
    /* A collector or a compiler has threads of its own, which work in bursts. */
    if (program->runtime_code.collector
            ? concurrency->much_helped > 0.75 * batches
            : concurrency->helped > batches / 2 ||
                  concurrency->helpers_ns > NOTABLE_SHARE * concurrency->own_ns)
        gain_helpers(job);
    concurrency->needs_other_worker |= job->effort.is_bare_loop && concurrency->has_helpers;
    concurrency->is_judged = true;
    worker_spread(worker, concurrency->has_helpers);
    concurrency->cpus = worker->cpus;
}
