/* What --detail adds: ticks, user and system time, instructions, and the PMU's counts. */
#include "measure/detail/figures.h"

#include "base/clock.h"
#include "count/markers.h"
#include "measure/timing/concurrency.h"
#include "report/metric.h"
#include "trace/counters.h"

#include <errno.h>
#include <math.h>

/* The kernel samples user against system time at each scheduler tick, 100 to 1,000 a second. */
#define ACCOUNTING_NS (400 * NS_PER_MS)
#define LONG_BATCH_NS (20 * NS_PER_MS)

#ifdef __aarch64__
/* Each step clears the exclusive monitor, so such a loop never gets its store through. */
#define TOO_LONG "the call is too long to step through, or has load- and store-exclusive atomics"
#else
#define TOO_LONG "the call is too long to step through"
#endif

enum { STEP_TRIES = 10, MOST_INSTRUCTIONS = 50000, FEWEST_ACCOUNTED_TICKS = 10 };

static void split_cpu_time(const struct job *job, double user_ticks, double system_ticks)
{
    struct result *result = job->result;
    double ticks = user_ticks + system_ticks;
    if (!job->probe->before && ticks >= FEWEST_ACCOUNTED_TICKS && !isnan(result->time->cpu_ns)) {
        result->detail->user_ns = result->time->cpu_ns * user_ticks / ticks;
        result->detail->sys_ns = result->time->cpu_ns * system_ticks / ticks;
        return;
    }
    enum why why = job->probe->before ? WHY_WITH_BEFORE
                   : isnan(ticks)     ? WHY_NO_ACCOUNT
                                      : WHY_TOO_LITTLE_CPU_TIME;
    result_set_unknown(result, "user_ns", why, NULL);
    result_set_unknown(result, "sys_ns", why, NULL);
}

static enum why why_no_count(int open_errno)
{
    if (open_errno == EACCES || open_errno == EPERM)
        return WHY_PMU_CLOSED;
    return open_errno ? WHY_NO_PMU : WHY_PMU_BUSY;
}

struct pmu_figure {
    enum pmu_event event;
    const char *name;
    int fd, open_errno;
};

static void run_long(struct worker *worker, struct job *job)
{
    struct result *result = job->result;
    const struct channel *channel = worker->channel;
    double loop_ns = g_array_index(job->rounds, struct round, 0).loop_ns;
    double batch_calls = CLAMP(round(LONG_BATCH_NS / loop_ns), 1, 1 << 26);
    double user[2] = {NAN, NAN};
    double system[2] = {NAN, NAN};
    struct pmu_figure figures[] = {
        {PMU_CYCLES, "cycles", -1, 0},
        {PMU_USER_CYCLES, "user_cycles", -1, 0},
        {PMU_KERNEL_INSTRUCTIONS, "kernel_instructions", -1, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        figures[i].fd = counters_open(figures[i].event, channel->thread, result->cpu);
        figures[i].open_errno = figures[i].fd < 0 ? errno : 0;
    }
    thread_read_ticks(channel->pid, channel->thread, &user[0], &system[0]);
    double started_ns = clock_now_ns();
    double started_ticks = counters_read_ticks();
    double calls = 0;
    struct batch batch;
    while (clock_now_ns() - started_ns < ACCOUNTING_NS &&
           concurrency_time(worker, job, batch_calls, &batch))
        calls += batch_calls;
    double ticks_per_ns = (counters_read_ticks() - started_ticks) / (clock_now_ns() - started_ns);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        double per_call = counters_close(figures[i].fd) / calls;
        if (job_is_live(job))
            detail_record(result, figures[i].name, job->probe->before ? NAN : per_call,
                          isnan(per_call) ? why_no_count(figures[i].open_errno) : WHY_WITH_BEFORE,
                          NULL);
    }
    if (!job_is_live(job))
        return;
    thread_read_ticks(channel->pid, channel->thread, &user[1], &system[1]);
    split_cpu_time(job, user[1] - user[0], system[1] - system[0]);
    detail_record(result, "ticks", result->time->median_ns * ticks_per_ns, WHY_OTHER,
                  "this CPU has no counter that callcost reads");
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
    if (run->observer != OBSERVER_PTRACE || job->probe->before) {
        result_set_unknown(job->result, "instructions",
                           job->probe->before ? WHY_WITH_BEFORE : WHY_NO_TRACER,
                           job->probe->before ? NULL : run->why_no_ptrace);
        return;
    }
    struct job *stand_in = job_stand_in(job->probe, job->result->cpu, run->plan->env);
    struct worker *worker = open_warm(run, stand_in, true);
    double once = worker ? step_through(worker, stand_in, 1) : NAN;
    double twice = isnan(once) ? NAN : step_through(worker, stand_in, 2);
    g_autofree char *fault = job_is_live(stand_in)
                                 ? NULL
                                 : g_strconcat("stepping failed: ", stand_in->result->reason, NULL);
    detail_record(job->result, "instructions", twice > once ? twice - once : NAN, WHY_TRIAL_FAILED,
                  fault          ? fault
                  : isnan(twice) ? TOO_LONG
                                 : "stepping found no steady number for a call");
    worker_close(worker);
    job_free(stand_in);
}

static void measure_cpu_use(struct run *run, struct job *job)
{
    if (job->result->time) {
        struct worker *worker =
            worker_open_loaded(run->plan->channel, run_launch(run, job, false), job);
        if (worker && warm_up(worker, job))
            run_long(worker, job);
        worker_close(worker);
    }
    if (job_is_live(job))
        count_instructions(run, job);
}

void measure_detail(struct run *run, struct job *job)
{
    if (!job_is_live(job))
        return;
    run_progress(run, STAGE_DETAIL, job);
    result_new_detail(job->result);
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (metric->uses & METRIC_IS_DETAIL && !detail_wants(run->plan, metric->uses))
            result_set_unknown(job->result, metric->name, WHY_DETAIL_NOT_NEEDED, NULL);
    if (!run->plan->only_accounts)
        measure_cpu_use(run, job);
    if (job_is_live(job) && detail_wants(run->plan, METRIC_OF_HEAP))
        measure_allocations(run, job);
}
