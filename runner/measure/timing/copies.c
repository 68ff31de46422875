/* Throughput of parallel copies, as processes or as threads of one. */
#include "measure/stages.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "measure/verdicts.h"
#include "worker/spin.h"

#include <math.h>

#define SPIN_BATCH_NS (100 * NS_PER_US)

static int cpu_of_copy(const struct scale_plan *scale, unsigned copy)
{
    return scale->cpus->len ? g_array_index(scale->cpus, int, copy % scale->cpus->len) : NO_CPU;
}

/* Workers that can spin run between two moments; the others make a fixed number of calls. */
static double set_off(const struct run *run, const struct job *job, GPtrArray *workers,
                      unsigned copies, double start_ns)
{
    const struct scale_plan *scale = run->plan->scale;
    bool spins = job->probe->program->is_native;
    double span_ns = scale->seconds * NS_PER_SECOND;
    double call_ns = job->result->time->median_ns + job_asked_ns(job);
    double calls = fmax(1, round((spins ? SPIN_BATCH_NS : span_ns) / call_ns));
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    g_array_append_vals(numbers, (double[]){calls, start_ns, start_ns + span_ns}, spins ? 3 : 1);
    for (unsigned i = 0; spins && i < copies / workers->len; i++) {
        /* A lone thread stays where it was pinned. */
        bool is_pinned = scale->threads && scale->cpus->len && !job->concurrency.has_helpers;
        double cpu = is_pinned ? cpu_of_copy(scale, i) : G_MAXINT;
        g_array_append_val(numbers, cpu);
    }
    for (guint i = 0; i < workers->len; i++)
        worker_begin(workers->pdata[i], job, spins ? "spin" : "time", (double *)numbers->data,
                     numbers->len);
    return calls;
}

/* All copies' calls a second, or NAN on a fault. */
static double race(const struct run *run, struct job *job, GPtrArray *workers, unsigned copies)
{
    bool spins = job->probe->program->is_native;
    double lead_ns = spins ? (double)spin_lead_ns(copies) : 0;
    /* A remote worker has a clock of its own, and chooses the moment itself. */
    double start_ns = run->plan->channel->shares_machine ? clock_now_ns() + lead_ns : 0;
    double calls_each = set_off(run, job, workers, copies, start_ns);
    double calls = 0;
    double span_ns = 0;
    for (guint i = 0; i < workers->len; i++) {
        double first = 0;
        double second = 0;
        if (!worker_finish(workers->pdata[i], job, &first, &second))
            return NAN;
        calls += spins ? first : calls_each;
        span_ns = fmax(span_ns, spins ? second : clock_now_ns() - start_ns);
    }
    return calls / span_ns * NS_PER_SECOND;
}

static double ran_ns(const GPtrArray *workers)
{
    double total_ns = 0;
    for (guint i = 0; i < workers->len; i++) {
        const struct channel *channel = ((struct worker *)workers->pdata[i])->channel;
        total_ns += channel->ran_ns ? channel->ran_ns() : thread_process_ran_ns(channel->pid);
    }
    return total_ns;
}

static double throughput(const struct run *run, struct job *job, unsigned copies)
{
    const struct scale_plan *scale = run->plan->scale;
    g_autoptr(GPtrArray) workers = g_ptr_array_new_with_free_func(worker_close);
    for (unsigned copy = 0; copy < (scale->threads ? 1 : copies); copy++) {
        struct launch launch = run_launch(run, job, false);
        launch.cpu = cpu_of_copy(scale, copy);
        launch.timeout += scale->seconds * copies;
        struct worker *worker = worker_open_loaded(run->plan->channel, launch, job);
        if (worker)
            g_ptr_array_add(workers, worker);
        if (!worker || !warm_up(worker, job))
            return NAN;
    }
    double per_second = NAN;
    double cpu_share = NAN;
    unsigned stops = 0;
    do { /* again if Ctrl-Z came in between */
        stops = cleanup_stops_seen();
        double started_ns = clock_now_ns();
        double ran_before_ns = ran_ns(workers);
        per_second = race(run, job, workers, copies);
        double span_ns = !run->plan->channel->shares_machine /* without the line's delay */
                             ? (double)spin_lead_ns(copies) + scale->seconds * NS_PER_SECOND
                             : clock_now_ns() - started_ns;
        cpu_share = (ran_ns(workers) - ran_before_ns) / span_ns / copies;
    } while (stops != cleanup_stops_seen() && job_is_live(job));
    if (job_is_live(job) && copies <= scale->cpu_count)
        verdict_on_race(job->result, copies, per_second, cpu_share);
    return per_second;
}

static bool can_scale(const struct run *run, struct job *job)
{
    if (job_is_live(job) && run->plan->scale->threads && !job->probe->program->is_native)
        result_give_up(job->result, STATUS_SKIPPED, "--threads works only with native probes");
    if (job_is_live(job) && job->probe->before && *job->probe->before)
        result_give_up(job->result, STATUS_SKIPPED, "scale can't leave `before` out");
    return job_is_live(job);
}

void measure_one_copy(struct run *run, struct job *job)
{
    if (can_scale(run, job))
        job->alone_per_second = throughput(run, job, 1);
}

void measure_copies(struct run *run, struct job *job)
{
    const struct scale_plan *scale = run->plan->scale;
    if (!can_scale(run, job))
        return;
    run_progress(run, STAGE_SCALE, job);
    double alone = job->alone_per_second > 0 ? job->alone_per_second : throughput(run, job, 1);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct scale_point));
    for (guint i = 0; i < scale->copies->len && job_is_live(job); i++) {
        struct scale_point point = {.copies = g_array_index(scale->copies, unsigned, i)};
        point.per_second = point.copies == 1 ? alone : throughput(run, job, point.copies);
        verdict_on_scale(&point, job->probe->id, alone);
        g_array_append_val(points, point);
    }
    if (!job_is_live(job))
        return;
    job->result->scale = g_steal_pointer(&points);
    verdict_on_copies(run->report, g_array_index(scale->copies, unsigned, scale->copies->len - 1),
                      scale->cpu_count);
}
