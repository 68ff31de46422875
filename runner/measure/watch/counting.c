/* The counts: of system calls, and of the calls that the vDSO keeps out of the kernel. */
#include "measure/stages.h"

#include "base/procfs.h"
#include "base/tracee_memory.h"
#include "count/rates.h"
#include "count/sites.h"
#include "measure/watch/findings.h"
#include "measure/watch/watch.h"
#include "stack/lines.h"
#include "trace/syscall.h"

#include <math.h>

enum { MOST_SITES = 40, MOST_FIRST_CALL_SITES = 8 };

static const char *why_no_stacks(const struct run *run)
{
    if (run->why_no_ptrace)
        return run->why_no_ptrace;
    return procfs_is_ours() ? NULL : why_words(WHY_NO_PROC);
}

static bool wants_sites(const struct run *run, const struct job *job)
{
    return job->effort.diagnoses || run->plan->explain || run->plan->gated;
}

static unsigned stacks_flag(const struct run *run, const struct job *job)
{
    bool wanted = wants_sites(run, job) || !job->effort.is_bare_loop;
    return wanted && !why_no_stacks(run) ? WATCH_STACKS : 0;
}

static bool begin(struct run *run, struct watcher *watcher)
{
    const struct program *program = watcher->job->probe->program;
    bool is_new = watcher->unwinder && program->runtime_code.collector &&
                  g_hash_table_add(run->rehearsed, (void *)program);
    struct job *job = watcher->job;
    if ((is_new && !watcher_rehearse(watcher)) || !worker_load(watcher->worker, job))
        return false;
    /* Only its stacks can tell a goroutine that moves from the others. */
    if (job->effort.is_isolated && watcher->unwinder && !worker_let_migrate(watcher->worker, job))
        return false;
    watcher->caller.migrates = watcher->worker->migrates;
    return watcher_begin(watcher);
}

static GPtrArray *sites_of(struct window *const *windows, size_t count, unsigned most,
                           const struct probe *probe)
{
    struct resolver resolver = {.describe = describe_in_probe, .data = (void *)probe};
    g_autoptr(GPtrArray) resolved = sites_resolve(windows, count, &resolver);
    return sites_merge(resolved, (struct site_limits){most, 0, true}, windows_calls(windows, count),
                       &resolver);
}

static void record_unreadable(struct window *const *windows, size_t count, struct result *result)
{
    for (size_t i = 0; i < count; i++) {
        for (guint k = 0; k < windows[i]->sites->len; k++) {
            const struct raw_site *site = windows[i]->sites->pdata[k];
            if (site->stack && site->stack->is_unreadable)
                result_set_unknown(result, "stacks", WHY_UNREADABLE, NULL);
            if (site->unreadable_paths > 0)
                result_set_unknown(result, "paths", WHY_UNREADABLE, NULL);
        }
    }
}

static void record_sites(const struct run *run, const struct watch *watch, struct job *job)
{
    struct result *result = job->result;
    if (result->syscalls->unattributed.count > 0) /* a site has to say whose it is */
        return;
    result->sites = sites_of(WINDOWS(watch), MOST_SITES, job->probe);
    const struct syscalls *syscalls = result->syscalls;
    bool did_more = false;
    for (size_t i = 0; i < syscalls->first_call.count; i++) {
        const struct tally_entry *entry = &syscalls->first_call.entries[i];
        did_more |= entry->amount > ceil(tally_get(&syscalls->by_name, entry->name));
    }
    if (did_more)
        result->first_call_sites =
            sites_of(&watch->first_call, 1, MOST_FIRST_CALL_SITES, job->probe);
    if (why_no_stacks(run) && result->sites->len > 0)
        result_set_unknown(result, "stacks", run->why_no_ptrace ? WHY_NO_TRACER : WHY_NO_PROC,
                           run->why_no_ptrace);
}

static void record_vdso(const struct run *run, struct job *job)
{
    struct result *result = job->result;
    if (run->observer != OBSERVER_PTRACE || job->why_no_vdso_count) {
        result_set_unknown(result, "vdso",
                           job->why_no_vdso_count ? WHY_TRIAL_FAILED : WHY_NO_TRACER,
                           job->why_no_vdso_count ? job->why_no_vdso_count : run->why_no_ptrace);
        return;
    }
    struct vdso_use *vdso = result_new_vdso(result);
    for (size_t i = 0; i < job->without_vdso.count; i++) {
        const struct tally_entry *hidden = &job->without_vdso.entries[i];
        double visible = tally_get(&result->syscalls->by_name, hidden->name);
        /* Two estimates of one fraction differ a little. */
        if (hidden->amount - visible > fmin(0.5, visible))
            tally_append(&vdso->by_name, hidden->name, hidden->amount - visible);
    }
    vdso->per_call = tally_total(&vdso->by_name);
    if (job->vdso_cut_at > 0 && vdso->per_call == 0 && result->syscalls->per_call == 0)
        warn_of_few_calls(result, job->vdso_cut_at);
}

static struct watch_plan plan_watch(const struct run *run, const struct job *job)
{
    const struct probe *probe = job->probe;
    bool may_read_clock = job->without_vdso.count > 0 || job->why_no_vdso_count ||
                          run->observer != OBSERVER_PTRACE || probe->condition.no_vdso;
    bool may_cache = job->effort.diagnoses || (probe->topic && probe->topic->cacheable);
    return (struct watch_plan){.effort = job->effort.watch,
                               /* A gate doesn't rest on having seen how the call tells the time. */
                               .awaits_time = (may_read_clock && may_cache) ||
                                              (job->effort.diagnoses && run->plan->gated),
                               .lists_steps = run->plan->explain};
}

/* Returns false when the job has failed, or has to be counted again with `pauses_first`. */
static bool count_in(struct run *run, struct worker *worker, struct job *job, bool pauses_first)
{
    struct result *result = job->result;
    struct watch_plan plan = plan_watch(run, job);
    plan.pauses_first = pauses_first;
    unsigned flags = stacks_flag(run, job) | (wants_sites(run, job) ? WATCH_PATHS : 0);
    if (job->effort.may_hand_over)
        flags |= WATCH_TIMERS | (run->observer == OBSERVER_SECCOMP ? WATCH_SETUP : 0);
    struct watcher *watcher = watcher_new(worker, job, flags, plan.effort->pause_ns);
    struct watch watch = {0};
    bool done = begin(run, watcher) && watch_call(watcher, &plan, &watch);
    if (done)
        summarize(&watch, run->why_no_ptrace, why_no_stacks(run), result);
    if (done && wants_sites(run, job)) {
        record_unreadable(WINDOWS(&watch), result);
        record_unreadable(&watch.first_call, 1, result);
    }
    if (result->syscalls) {
        record_vdso(run, job);
        if (wants_sites(run, job))
            record_sites(run, &watch, job);
    }
    g_autoptr(GPtrArray) later =
        result->syscalls && result->explain ? watch_later_steps(watcher, &watch) : NULL;
    if (later && job_is_live(job)) {
        result->explain->first_call = g_steal_pointer(&watch.first_call->steps);
        result->explain->later_call = g_steal_pointer(&later);
    }
    if (result->sites && result->explain && watcher->unwinder && job_is_live(job)) {
        struct resolver resolver = {.describe = describe_in_probe, .data = (void *)job->probe};
        result->waste = watch_for_findings(watcher, &watch, result->sites, &resolver);
    }
    watch_clear(&watch);
    watcher_free(watcher);
    return done && job_is_live(job);
}

void count_syscalls(struct run *run, struct job *job)
{
    if (!job_is_live(job))
        return;
    run_progress(run, STAGE_COUNT, job);
    /* Without an observer there is still the answer to check, unless timing does that. */
    bool counting = run->observer != OBSERVER_NONE;
    if (!counting && !run->plan->no_time)
        return;
    bool done = false;
    for (int tries = 0; tries < 2 && !done && job_is_live(job); tries++) {
        struct worker *worker =
            worker_open(run->plan->channel, run_launch(run, job, counting), job);
        done =
            worker && (counting ? count_in(run, worker, job, tries > 0) : worker_load(worker, job));
        if (done && run->plan->no_time)
            check_answer(run, worker, job);
        if (done && !glances_in_first_round(run->plan))
            glance_at_faults(worker, job);
        worker_close(worker);
    }
}

/* For a stand-in: a call that can't do without its vDSO is no failed probe. */
static void count_hidden(struct run *run, struct worker *worker, struct job *job)
{
    const struct probe *probe = job->probe;
    struct job *stand_in = job_stand_in(probe, job->result->cpu, run->plan->env);
    unsigned flags = WATCH_ONLY_CALLS | (probe->program->is_native ? 0 : stacks_flag(run, job));
    struct watcher *watcher = watcher_new(worker, stand_in, flags, 0);
    struct watch_plan plan = {.effort = job->effort.vdso_watch};
    struct watch watch = {0};
    if (begin(run, watcher) && watch_call(watcher, &plan, &watch)) {
        job->vdso_cut_at = watch.was_cut_short ? windows_calls(WINDOWS(&watch)) : 0;
        g_autoptr(GArray) rates = rates_of(WINDOWS(&watch), false);
        for (guint i = 0; i < rates->len; i++) {
            const struct rate *rate = &g_array_index(rates, struct rate, i);
            if (!syscall_is_in_vdso(rate->name))
                continue;
            tally_append(&job->without_vdso, rate->name, rate->per_call);
            if (rate->is_doubtful && !job->why_no_vdso_count)
                job->why_no_vdso_count = g_strdup("some clock readings may be the runtime's own, "
                                                  "which only their stacks can tell");
        }
    } else {
        job->why_no_vdso_count = g_strdup(stand_in->result->reason);
    }
    job->vdso_is_counted = true;
    watch_clear(&watch);
    watcher_free(watcher);
    job_free(stand_in);
}

static bool awaits_vdso_count(const struct job *job)
{
    /* Under that condition it is hidden in the other count too. */
    return job_is_live(job) && !job->vdso_is_counted && !job->probe->condition.no_vdso;
}

void count_vdso_calls(struct run *run, GPtrArray *jobs)
{
    for (guint i = 0; i < jobs->len && run->observer == OBSERVER_PTRACE; i++) {
        struct job *job = jobs->pdata[i];
        if (!awaits_vdso_count(job))
            continue;
        struct launch launch = run_launch(run, job, true);
        launch.hide_vdso = true;
        struct job *stand_in = job_stand_in(job->probe, job->result->cpu, run->plan->env);
        struct worker *worker = worker_open(run->plan->channel, launch, stand_in);
        for (guint k = i; k < jobs->len && !(worker && worker->lost); k++) {
            struct job *sharer = jobs->pdata[k];
            if (!awaits_vdso_count(sharer) || !jobs_can_share(job, sharer))
                continue;
            if (worker) {
                run_progress(run, STAGE_VDSO, sharer);
                count_hidden(run, worker, sharer);
            } else {
                sharer->why_no_vdso_count = g_strdup(stand_in->result->reason);
                sharer->vdso_is_counted = true;
            }
        }
        worker_close(worker);
        job_free(stand_in);
    }
}
