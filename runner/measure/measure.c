/* The order of the stages, and the report that comes of them. */
#include "measure/stages.h"

#include "machine/cpus.h"
#include "machine/machine.h"
#include "machine/privacy.h"
#include "measure/conditions.h"
#include "measure/verdicts.h"
#include "report/metric.h"
#include "report/stats.h"

#include <string.h>

#include <math.h>
#include <unistd.h>

static void free_jobs(void *jobs)
{
    g_ptr_array_unref(jobs);
}

static struct job *add_job(struct run *run, const struct probe *probe, int cpu)
{
    const struct plan *plan = run->plan;
    struct result *result = probe_add_result(probe, run->report, cpu);
    struct job *job = job_new(probe, result, plan->env);
    if (probe->env && *probe->env)
        result->env = privacy_public_env(probe->env);
    if (probe->status != STATUS_OK) {
        result_give_up(result, probe->status, probe->reason);
        return job;
    }
    condition_admit(job);
    if (!job_is_live(job))
        return job;
    const struct topic *topic = probe->topic;
    if (topic && topic->cacheable)
        result_new_cache(result);
    if (plan->explain)
        result_new_explain(result)->loop = g_strdup(probe->loop);
    run_plan_stages(run, job);
    return job;
}

/* All batches are equally long, so that each pays the same share for taking turns. */
static void set_up_timing(const struct run *run, const GPtrArray *jobs)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    double batch_ns = run->plan->channel->least_batch_ns;
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        g_hash_table_insert(by_id, job->probe->id, job);
        batch_ns = fmax(batch_ns, job_is_live(job) ? job->effort.batch_ns : 0);
    }
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        const char *id = job->probe->reference;
        job->reference =
            id && !g_str_equal(id, job->probe->id) ? g_hash_table_lookup(by_id, id) : NULL;
        job->pace.batch_ns = batch_ns;
        job->last_round = (unsigned)run->plan->rounds - 1;
        job->effort.is_isolated &= !run->plan->channel->shares_process;
    }
}

/* A list of jobs for each CPU. A probe's results stand together in the report. */
static GPtrArray *add_jobs(struct run *run, const GPtrArray *probes)
{
    GPtrArray *by_cpu = g_ptr_array_new_with_free_func(free_jobs);
    while (by_cpu->len < MAX(run->plan->cpus->len, 1))
        g_ptr_array_add(by_cpu, g_ptr_array_new_with_free_func(job_free));
    for (guint i = 0; i < probes->len; i++)
        for (guint c = 0; c < by_cpu->len; c++)
            g_ptr_array_add(by_cpu->pdata[c], add_job(run, probes->pdata[i], run_cpu(run, c)));
    for (guint c = 0; c < by_cpu->len; c++)
        set_up_timing(run, by_cpu->pdata[c]);
    return by_cpu;
}

/* The runner works on the worker's CPU: a stop or a reply that crosses CPUs costs several times as
 * much, and the measuring CPU would doze off between batches. */
static void move_to(const struct run *run, int cpu)
{
    if (cpu != NO_CPU && run->plan->channel->shares_machine)
        cpus_pin(0, cpu);
}

static void for_each_job(struct run *run, GPtrArray *by_cpu,
                         void (*stage)(struct run *run, struct job *job))
{
    for (guint c = 0; c < by_cpu->len; c++) {
        GPtrArray *jobs = by_cpu->pdata[c];
        move_to(run, run_cpu(run, c));
        for (guint i = 0; i < jobs->len; i++)
            stage(run, jobs->pdata[i]);
    }
}

static bool has_no_vdso(const GPtrArray *probes)
{
    for (guint i = 0; i < probes->len; i++)
        if (((const struct probe *)probes->pdata[i])->condition.no_vdso)
            return true;
    return false;
}

static void count_if_watched(struct run *run, struct job *job)
{
    if (!job->why_unwatched)
        count_syscalls(run, job);
}

static void detail_if_watched(struct run *run, struct job *job)
{
    if (!job->why_unwatched)
        measure_detail(run, job);
    else if (job_is_live(job))
        result_set_unknown(job->result, "detail", WHY_WRAPPER, job->why_unwatched);
}

static void faults_if_watched(struct run *run, struct job *job)
{
    if (!job->why_unwatched)
        measure_faults(run, job);
}

static void keep_excess(GArray *rounds, double asked_ns)
{
    for (guint i = 0; i < rounds->len; i++) {
        struct round *round = &g_array_index(rounds, struct round, i);
        round->mean_ns = fmax(round->mean_ns - asked_ns, 0);
        round->typical_ns = fmax(round->typical_ns - asked_ns, 0);
        if (!isnan(round->blocked_ns))
            round->blocked_ns = fmax(round->blocked_ns - asked_ns, 0);
    }
}

static void conclude_time(struct run *run, struct job *job)
{
    if (!job_is_live(job))
        return;
    if (job_asked_ns(job) > 0)
        keep_excess(job->rounds, job_asked_ns(job));
    timing_conclude(job->result, job->rounds, job->takes_means, job->effort.precision,
                    run->speed_spread);
    if (job->concurrency.cpus > 1)
        job->result->time->cpus = job->concurrency.cpus;
    if (!job_has_settled(job))
        verdict_unsettled(job->result);
    if (job->why_timed_alone)
        verdict_timed_alone(job->result, job->why_timed_alone);
    if (!job->effort.is_bare_loop && !job->probe->is_floor)
        verdict_on_folding(job->result, run->report->yardstick_ns);
}

/* Where one process serves all probes, those that change it for good come after all others. */
static GPtrArray *jobs_of_turn(const struct run *run, const GPtrArray *by_cpu, bool is_last)
{
    const struct channel_kind *channel = run->plan->channel;
    bool has_one_process = channel->shares_process || !channel->shares_machine;
    GPtrArray *chosen = g_ptr_array_new_with_free_func(free_jobs);
    for (guint c = 0; c < by_cpu->len; c++) {
        const GPtrArray *jobs = by_cpu->pdata[c];
        g_ptr_array_add(chosen, g_ptr_array_new());
        for (guint i = 0; i < jobs->len; i++) {
            const struct topic *topic = ((struct job *)jobs->pdata[i])->probe->topic;
            if (is_last == (has_one_process && topic && topic->is_isolated))
                g_ptr_array_add(chosen->pdata[c], jobs->pdata[i]);
        }
    }
    return chosen;
}

static void repeat_rounds(struct run *run, const GPtrArray *by_cpu, GArray *yardsticks)
{
    for (unsigned round = 0, cpus_timed = 1; cpus_timed > 0; round++) {
        cpus_timed = 0;
        for (guint c = 0; c < by_cpu->len; c++) {
            if (round >= run->plan->rounds && !grant_round(run, by_cpu->pdata[c], round))
                continue;
            cpus_timed++;
            move_to(run, run_cpu(run, c));
            time_round(run, by_cpu->pdata[c], round);
            if (round + 1 >= run->plan->rounds)
                choose_samples(by_cpu->pdata[c]);
            double yardstick = c == 0 ? run->plan->channel->yardstick() : NAN;
            if (!isnan(yardstick))
                g_array_append_val(yardsticks, yardstick);
        }
    }
}

static void time_rounds(struct run *run, GPtrArray *by_cpu)
{
    double throttled_ns = run->plan->channel->shares_machine ? machine_throttled_ns() : NAN;
    g_autoptr(GArray) yardsticks = g_array_new(FALSE, FALSE, sizeof(double));
    run->spares = spares_new();
    for (int is_last = 0; is_last < 2; is_last++) {
        g_autoptr(GPtrArray) chosen = jobs_of_turn(run, by_cpu, is_last);
        if (((GPtrArray *)chosen->pdata[0])->len > 0)
            repeat_rounds(run, chosen, yardsticks);
    }
    g_clear_pointer(&run->spares, spares_free);
    run->report->yardstick_ns = stats_median((double *)yardsticks->data, yardsticks->len);
    run->speed_spread = timing_spread(yardsticks);
    for_each_job(run, by_cpu, conclude_time);
    if (run->plan->channel->shares_machine && thread_read_status(getpid()).tracer)
        warnings_add(run->report->warnings, "traced",
                     "callcost itself is being traced, which can make system calls far slower",
                     "trust the counts, and take the times again without strace or the debugger");
    verdict_on_interference(run->report, run->own_ns, run->lost_ns,
                            machine_throttled_ns() - throttled_ns);
}

static void add_ratios(const struct run *run, GPtrArray *by_cpu)
{
    const GPtrArray *first_jobs = by_cpu->pdata[0];
    for (guint c = 0; c < by_cpu->len; c++) {
        const GPtrArray *jobs = by_cpu->pdata[c];
        for (guint i = 0; i < jobs->len; i++) {
            const struct job *job = jobs->pdata[i], *first = first_jobs->pdata[i];
            struct result *result = job->result;
            if (job_is_versus(job))
                ratio_for_versus(run, job);
            else if (job->reference)
                result->ratio = ratio_between(run, job, job->reference);
            result->cpu_ratio = c > 0 ? ratio_between(run, job, first) : NULL;
            if (result->cpu_ratio)
                result->cpu_ratio->to_cpu = first->result->cpu;
        }
    }
}

static void conclude(struct run *run, struct job *job)
{
    struct result *result = job->result;
    if (!job_is_live(job))
        return;
    verdict_from_counts(result);
    if (job->effort.diagnoses) {
        verdict_on_sleep(result);
        verdict_on_failures(result);
    }
    const struct plan *plan = run->plan;
    if (!result->time)
        result_set_unknown(result, "time", plan->narrowed ? WHY_TIME_NOT_NEEDED : WHY_NO_TIME,
                           NULL);
    if (!result->syscalls) {
        enum why why = plan->narrowed ? WHY_COUNT_NOT_NEEDED : WHY_NO_COUNT;
        const char *detail = NULL;
        if (!plan->no_count && job->why_unwatched) {
            why = WHY_WRAPPER;
            detail = job->why_unwatched;
        } else if (plan->channel->why_no_tracing) {
            why = plan->channel->why_no_tracing;
        } else if (!plan->no_count) {
            why = WHY_NO_TRACER;
            detail = run->why_no_ptrace;
        }
        result_set_unknown(result, "syscalls", why, detail);
        const char *text = result_why_unknown(result, "syscalls");
        why = result_why(result, "syscalls"); /* counting may have given an earlier reason */
        result_set_unknown(result, "vdso", why, text + strlen(why_words(why)));
    }
}

void measure_all(const struct plan *plan, const GPtrArray *probes, struct report *report)
{
    g_autoptr(GHashTable) learnt = g_hash_table_new(NULL, NULL);
    struct run run = {.plan = plan, .report = report, .rehearsed = learnt};
    g_autoptr(GPtrArray) by_cpu = add_jobs(&run, probes);
    move_to(&run, run_cpu(&run, 0));
    thread_set_polite(plan->channel->shares_machine && !plan->channel->shares_process);

    if (plan->channel->why_no_tracing)
        run.why_no_ptrace = g_strdup(why_words(plan->channel->why_no_tracing));
    if (!run.why_no_ptrace && (!plan->no_count || plan->detail || has_no_vdso(probes)))
        choose_observer(&run);
    for_each_job(&run, by_cpu, condition_try_observer);
    if (!plan->no_count) {
        for (guint c = 0; c < by_cpu->len; c++) {
            move_to(&run, run_cpu(&run, c));
            count_vdso_calls(&run, by_cpu->pdata[c]);
        }
        for_each_job(&run, by_cpu, count_if_watched);
        for_each_job(&run, by_cpu, test_staleness);
    }
    if (!plan->no_time)
        time_rounds(&run, by_cpu);
    if (plan->detail)
        for_each_job(&run, by_cpu, detail_if_watched);
    for_each_job(&run, by_cpu, faults_if_watched);
    if (plan->scale && !plan->channel->shares_machine) /* where one process serves all */
        for_each_job(&run, by_cpu, measure_one_copy);
    if (plan->scale)
        for_each_job(&run, by_cpu, measure_copies);

    for_each_job(&run, by_cpu, conclude);
    add_ratios(&run, by_cpu);
    verdict_on_clock(report);
    thread_set_polite(false);
    cpus_unpin(0);
    g_free(run.why_no_ptrace);
}
