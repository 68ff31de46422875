/* What --detail adds: ticks, user and system time, instructions, and the PMU's counts. */
#include "measure/stages.h"

#include "base/clock.h"
#include "count/markers.h"
#include "trace/counters.h"

#include <errno.h>
#include <math.h>

/* The kernel samples user against system time at each scheduler tick, 100 to 1,000 a second. */
#define ACCOUNTING_NS (400 * NS_PER_MS)
#define LONG_BATCH_NS (20 * NS_PER_MS)

enum { STEP_TRIES = 10, MOST_INSTRUCTIONS = 50000, FEWEST_ACCOUNTED_TICKS = 10 };

struct worker *open_warm(const struct run *run, struct job *stand_in, bool counting)
{
    struct worker *worker =
        worker_open_loaded(run->plan->open, run_launch(run, stand_in, counting), stand_in);
    struct round stretch;
    if (worker && !settle(worker, stand_in, &stretch))
        g_clear_pointer(&worker, worker_close);
    return worker;
}

void detail_record(struct result *result, const char *name, double value, const char *why_unknown,
                   double *field)
{
    *field = value;
    if (isnan(value))
        result_set_unknown(result, name, why_unknown);
}

static void split_cpu_time(struct result *result, double user_ticks, double system_ticks)
{
    double ticks = user_ticks + system_ticks;
    if (ticks >= FEWEST_ACCOUNTED_TICKS && !isnan(result->time->cpu_ns)) {
        result->detail->user_ns = result->time->cpu_ns * user_ticks / ticks;
        result->detail->sys_ns = result->time->cpu_ns * system_ticks / ticks;
        return;
    }
    const char *why = isnan(ticks) ? "the kernel's account of the thread can't be read from /proc"
                                   : "the kernel accounted too little CPU time to split it";
    result_set_unknown(result, "user_ns", why);
    result_set_unknown(result, "sys_ns", why);
}

static void record_pmu(struct result *result, const char *part, double per_call, int open_errno,
                       double *field)
{
    *field = per_call;
    if (!isnan(per_call))
        return;
    result_set_unknown(result, part,
                       open_errno == EACCES || open_errno == EPERM
                           ? "the performance counters are closed to this user"
                       : open_errno ? "this machine offers no performance counters (PMU)"
                                    : "the performance counters were in other use");
}

static void run_long(struct worker *worker, struct job *job)
{
    struct result *result = job->result;
    const struct channel *channel = worker->channel;
    double batch_calls = CLAMP(round(LONG_BATCH_NS / result->time->median_ns), 1, 1 << 26);
    double user[2] = {NAN, NAN};
    double system[2] = {NAN, NAN};
    int cycles = counters_open(PMU_CYCLES, channel->thread);
    int open_errno = cycles < 0 ? errno : 0;
    int kernel = counters_open(PMU_KERNEL_INSTRUCTIONS, channel->thread);
    thread_read_ticks(channel->pid, channel->thread, &user[0], &system[0]);
    double started_ns = clock_now_ns();
    double started_ticks = counters_read_ticks();
    double calls = 0;
    struct batch batch;
    while (clock_now_ns() - started_ns < ACCOUNTING_NS &&
           worker_time(worker, job, batch_calls, &batch))
        calls += batch_calls;
    double ticks_per_ns = (counters_read_ticks() - started_ticks) / (clock_now_ns() - started_ns);
    double cycles_per_call = counters_close(cycles) / calls;
    double kernel_per_call = counters_close(kernel) / calls;
    if (!job_is_live(job))
        return;
    thread_read_ticks(channel->pid, channel->thread, &user[1], &system[1]);
    split_cpu_time(result, user[1] - user[0], system[1] - system[0]);
    result->detail->ticks = result->time->median_ns * ticks_per_ns;
    if (isnan(ticks_per_ns))
        result_set_unknown(result, "ticks", "this CPU has no counter that callcost reads");
    record_pmu(result, "cycles", cycles_per_call, open_errno, &result->detail->cycles);
    record_pmu(result, "kernel_instructions", kernel_per_call, open_errno,
               &result->detail->kernel_instructions);
}

struct stepper {
    struct channel *channel;
    struct markers markers;
    double instructions;
};

/* Steps from the first marker on, until the runner has the reply. */
static bool on_event(void *data, const struct event *event)
{
    struct stepper *stepper = data;
    if (event->thread != stepper->channel->thread)
        return false;
    if (event->kind == EVENT_ENTRY)
        markers_follow(&stepper->markers, event);
    stepper->instructions += event->instructions;
    bool steps = stepper->markers.phase == CALLING && stepper->instructions < MOST_INSTRUCTIONS;
    observer_step(stepper->channel->observer, steps ? event->thread : 0);
    return false;
}

/* The least of several tries, since a vDSO clock read starts again when the kernel updates its
 * data. NAN on a fault, or when there are too many to step through. */
static double step_through(struct worker *worker, struct job *job, double calls)
{
    struct observer *observer = worker->channel->observer;
    double least = INFINITY;
    for (int tries = 0, confirmed = 0; tries < STEP_TRIES && confirmed < 2; tries++) {
        struct stepper stepper = {.channel = worker->channel};
        struct counted counted;
        observer_listen(observer, on_event, &stepper);
        bool done = worker_count(worker, job, calls, NAN, &counted);
        observer_step(observer, 0);
        observer_listen(observer, NULL, NULL);
        if (!done || stepper.instructions >= MOST_INSTRUCTIONS)
            return NAN;
        confirmed = stepper.instructions < least ? 0 : confirmed + (stepper.instructions == least);
        least = fmin(least, stepper.instructions);
    }
    return least;
}

static void count_instructions(const struct run *run, struct job *job)
{
    if (run->observer != OBSERVER_PTRACE) {
        result_set_unknown(job->result, "instructions", run->why_no_ptrace);
        return;
    }
    struct worker *worker = worker_open_loaded(run->plan->open, run_launch(run, job, true), job);
    if (worker && warm_up(worker, job)) {
        double once = step_through(worker, job, 1);
        double twice = isnan(once) ? NAN : step_through(worker, job, 2);
        if (twice > once)
            job->result->detail->instructions = twice - once;
        else if (job_is_live(job))
            result_set_unknown(job->result, "instructions",
                               isnan(twice) ? "the call is too long to step through"
                                            : "stepping found no steady number for a call");
    }
    worker_close(worker);
}

void measure_detail(struct run *run, struct job *job)
{
    if (!job_is_live(job))
        return;
    run_progress(run, "detailing", job);
    result_new_detail(job->result);
    if (job->result->time) {
        struct worker *worker =
            worker_open_loaded(run->plan->open, run_launch(run, job, false), job);
        if (worker && warm_up(worker, job))
            run_long(worker, job);
        worker_close(worker);
    }
    if (job_is_live(job))
        count_instructions(run, job);
    if (job_is_live(job))
        measure_allocations(run, job);
}
