/* The counts: of system calls, and of the calls that the vDSO keeps out of the kernel. */
#include "measure/stages.h"

#include "base/clock.h"
#include "catalog/native.h"
#include "measure/verdicts.h"
#include "measure/watch.h"
#include "report/counts.h"

#include <math.h>
#include <string.h>

enum {
    USERS_BUSY_CALLS = 5120, /* the last window then holds a 4 KiB buffer's flush */
    USERS_QUIET_CALLS = 262144,
    USERS_FEWEST_CALLS = 1024,
};

#define WATCH_NS (400 * NS_PER_MS)

/* What a vDSO can answer, on any architecture. */
static const char *const vdso_names[] = {"clock_gettime",
                                         "clock_gettime64",
                                         "clock_getres",
                                         "clock_getres_time64",
                                         "gettimeofday",
                                         "time",
                                         "getcpu",
                                         "getrandom",
                                         NULL};

/* Returns NULL when the observer counts a known raw call rightly, and otherwise why not. */
static char *distrust(const struct run *run, enum observer_kind kind)
{
    enum { CALLS = 3 };
    struct probe known = {.program = native_program(),
                          .handle = (char *[]){"builtin", "pid/c/raw", NULL}};
    struct job *job = job_stand_in(&known, run_cpu(run, 0), NULL);
    struct launch launch = run_launch(run, job, true);
    launch.observer = kind;
    launch.hide_vdso = false;
    struct worker *worker = worker_open_loaded(run->plan->open, launch, job);
    struct window window = {0};
    char *why = NULL;
    if (!worker || !worker_watch(worker, job, CALLS, WINDOW_COUNT, &window))
        why = g_strdup(job->result->reason);
    else if (tally_get(&window.own, "getpid") != CALLS || tally_total(&window.own) != CALLS)
        why = g_strdup_printf("%s miscounted a known call",
                              kind == OBSERVER_PTRACE ? "ptrace" : "seccomp");
    window_clear(&window);
    worker_close(worker);
    job_free(job);
    return why;
}

void choose_observer(struct run *run)
{
    run->why_no_ptrace = distrust(run, OBSERVER_PTRACE);
    if (!run->why_no_ptrace) {
        run->observer = OBSERVER_PTRACE;
        return;
    }
    g_autofree char *why_no_seccomp = distrust(run, OBSERVER_SECCOMP);
    if (!why_no_seccomp) {
        run->observer = OBSERVER_SECCOMP;
    } else if (strcmp(why_no_seccomp, run->why_no_ptrace) != 0) {
        g_autofree char *first = run->why_no_ptrace;
        run->why_no_ptrace = g_strconcat(first, ", and ", why_no_seccomp, NULL);
    }
}

static void record_counts(const struct run *run, struct job *job, const struct tally *first_call,
                          const struct watched *watched)
{
    const struct rates *rates = &watched->rates;
    struct syscalls *syscalls = result_new_syscalls(job->result);
    tally_merge(&syscalls->by_name, &rates->charged);
    syscalls->per_call = tally_total(&rates->charged);
    syscalls->calls = rates->calls;
    syscalls->events = round(syscalls->per_call * rates->calls);
    tally_merge(&syscalls->background, &watched->others);
    tally_merge(&syscalls->background, &rates->stray);

    for (size_t i = 0; i < first_call->count; i++) {
        const struct tally_entry *entry = &first_call->entries[i];
        if (tally_get(&rates->charged, entry->name) > 0 ||
            !is_housekeeping(job->probe->program->housekeeping, entry->name))
            tally_append(&syscalls->first_call, entry->name, entry->amount);
    }
    syscalls->errors_known = run->observer == OBSERVER_PTRACE;
    if (!syscalls->errors_known)
        result_set_unknown(job->result, "errors", run->why_no_ptrace);
    for (size_t i = 0; i < watched->errors.count; i++) {
        const struct tally_entry *entry = &watched->errors.entries[i];
        g_autofree char *name = g_strndup(entry->name, strcspn(entry->name, " "));
        double charged = tally_get(&rates->charged, name);
        if (charged > 0)
            tally_append(&syscalls->errors, entry->name, fmin(entry->amount, charged));
    }
    if (job->probe->users && (rates->calls < USERS_FEWEST_CALLS || rates->in_doubt)) {
        g_autofree char *message = g_strdup_printf(
            "there was time to watch only %.0f calls, so a rare system call may have been missed",
            rates->calls);
        warnings_add(job->result->warnings, "few-calls", message,
                     "look for those with strace -f -c and --no-count --calls N");
    }
    verdict_on_rates(job->result, rates);
}

/* Where only some calls make a system call, it is one of those that the user wants to see. */
static bool explain(struct worker *worker, struct job *job, struct window *first, double per_call)
{
    double deadline_ns = clock_now_ns() + WATCH_NS;
    struct window later = {0};
    bool done = false;
    do {
        window_clear(&later);
        done = worker_watch(worker, job, 1, WINDOW_LIST, &later);
    } while (done && !count_is_whole(per_call) && tally_total(&later.own) < per_call &&
             clock_now_ns() < deadline_ns);
    if (done) {
        job->result->explain->first_call = g_steal_pointer(&first->steps);
        job->result->explain->later_call = g_steal_pointer(&later.steps);
    }
    window_clear(&later);
    return done;
}

/* Untraced, so that a cache which takes thousands of calls to fill is full, as when it is timed. */
static bool fill_caches(struct worker *worker, struct job *job)
{
    struct batch batch = {0};
    for (uint64_t calls = 1; job->probe->users && calls <= 65536 && batch.wall_ns < 5 * NS_PER_MS;
         calls *= 4)
        if (!worker_time(worker, job, (double)calls, &batch))
            return false;
    return true;
}

static bool count_in(const struct run *run, struct worker *worker, struct job *job)
{
    const struct probe *probe = job->probe;
    char *const *housekeeping = probe->program->housekeeping;
    /* A rare system call may hide behind a frequent one, but not in a built-in probe. */
    struct patience patience = {.busy_calls = probe->users ? USERS_BUSY_CALLS : 24,
                                .quiet_calls = probe->users ? USERS_QUIET_CALLS : 32768,
                                .least_calls = probe->users ? 2 * USERS_FEWEST_CALLS : 24,
                                .rare_events = probe->users ? 512 : 0,
                                .budget_ns = WATCH_NS,
                                .habits = {housekeeping, is_housekeeping(housekeeping, "futex")}};
    struct window first = {0};
    struct watched watched = {0};
    /* A guest's own marker code has a first time too. */
    bool done = probe->program->is_native || worker_watch(worker, job, 0, WINDOW_COUNT, &first);
    window_clear(&first);
    done =
        done &&
        worker_watch(worker, job, 1, run->plan->explain ? WINDOW_LIST : WINDOW_COUNT, &first) &&
        fill_caches(worker, job) && watch_calls(worker, job, &patience, &watched) &&
        (!probe->users || watch_after_pauses(worker, job, &watched)) &&
        (!run->plan->explain || explain(worker, job, &first, tally_total(&watched.rates.charged)));
    if (done)
        record_counts(run, job, &first.own, &watched);
    watched_clear(&watched);
    window_clear(&first);
    return done;
}

void count_syscalls(struct run *run, struct job *job)
{
    if (!job_is_live(job))
        return;
    run_progress(run, "counting", job);
    /* Without an observer there is still the answer to check, unless timing does that. */
    bool counting = run->observer != OBSERVER_NONE;
    if (!counting && run->plan->time)
        return;
    struct worker *worker =
        worker_open_loaded(run->plan->open, run_launch(run, job, counting), job);
    if (worker && (!counting || count_in(run, worker, job)) && !run->plan->time)
        check_answer(run, worker, job);
    worker_close(worker);
}

static void count_hidden(struct worker *worker, struct job *job)
{
    /* Runtimes read the clock for themselves, so here those names are housekeeping. */
    bool users = job->probe->users;
    bool native = job->probe->program->is_native;
    struct patience patience = {.busy_calls = users ? 256 : 24,
                                .quiet_calls = !users   ? 24
                                               : native ? USERS_QUIET_CALLS
                                                        : 16384,
                                .least_calls = users ? 256 : 24,
                                .budget_ns = 50 * NS_PER_MS,
                                .habits = {native ? NULL : (char *const *)vdso_names, !native},
                                .only = vdso_names};
    struct batch first_call;
    struct watched watched = {0};
    if (worker_load(worker, job) && worker_time(worker, job, 1, &first_call) &&
        fill_caches(worker, job) && watch_calls(worker, job, &patience, &watched)) {
        struct vdso_use *vdso = result_new_vdso(job->result);
        for (size_t i = 0; i < watched.rates.charged.count; i++) {
            const struct tally_entry *hidden = &watched.rates.charged.entries[i];
            double visible = tally_get(&job->result->syscalls->by_name, hidden->name);
            /* Two estimates of one fraction differ a little. */
            if (hidden->amount - visible > fmin(0.5, visible))
                tally_append(&vdso->by_name, hidden->name, hidden->amount - visible);
        }
        vdso->per_call = tally_total(&vdso->by_name);
    }
    watched_clear(&watched);
}

static bool awaits_vdso_count(const struct job *job)
{
    return job->result->syscalls && !job->result->vdso && !result_why_unknown(job->result, "vdso");
}

void count_vdso_calls(struct run *run, GPtrArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        if (!awaits_vdso_count(job))
            continue;
        if (run->plan->no_vdso) { /* it was hidden in the first count */
            result_new_vdso(job->result);
            continue;
        }
        if (run->observer != OBSERVER_PTRACE) {
            result_set_unknown(job->result, "vdso", run->why_no_ptrace);
            continue;
        }
        /* Opened for a stand-in: a worker that can't do without its vDSO is no failed probe. */
        struct launch launch = run_launch(run, job, true);
        launch.hide_vdso = true;
        struct job *stand_in = job_stand_in(job->probe, job->result->cpu, run->plan->env);
        struct worker *worker = worker_open(run->plan->open, launch, stand_in);
        for (guint k = i; k < jobs->len && !(worker && worker->lost); k++) {
            struct job *sharer = jobs->pdata[k];
            if (!awaits_vdso_count(sharer) || !jobs_can_share(job, sharer))
                continue;
            if (worker)
                count_hidden(worker, sharer);
            else
                result_set_unknown(sharer->result, "vdso", stand_in->result->reason);
        }
        worker_close(worker);
        job_free(stand_in);
    }
}
