/* A call's page faults and context switches, by the kernel's account of the calling thread. */
#include "measure/detail/figures.h"

#include "base/clock.h"
#include "count/markers.h"
#include "measure/timing/concurrency.h"
#include "report/figure.h"
#include "report/metric.h"
#include "trace/thread.h"

#include <math.h>

enum { FAULTS, SWITCHES };

#define MOST_CALLS_SHARE 0.5
#define GLANCE_NS (20 * NS_PER_MS)
#define NO_ACCOUNT "the kernel's account of the thread can't be read from /proc"

/* A worker goes to sleep after each reply. That switch has to lie on the same side of each reading.
 */
static struct thread_counts read_asleep(const struct channel *channel)
{
    enum { MOST_NAPS = 2000, NAP_US = 200 };
    for (int naps = 0; naps < MOST_NAPS && channel->wait &&
                       thread_state(channel->pid, channel->thread) == THREAD_AWAKE;
         naps++)
        g_usleep(NAP_US);
    return thread_read_counts(channel->pid, channel->thread);
}

static const struct accounted unknown = {NAN, NAN};

/* Its runtime may still make some. */
static bool makes_no_syscall(const struct syscalls *counted)
{
    return counted && counted->per_call == 0 && counted->unattributed.count == 0;
}

/* Nothing watches the calls, so they sleep as they do when they are timed. */
static bool read_around_batch(struct account *account, double calls, double events[ACCOUNT_FIGURES])
{
    struct worker *worker = account->worker;
    const struct channel *channel = worker->channel;
    pid_t thread = channel->thread;
    struct thread_counts before = read_asleep(channel);
    double all_before = worker->migrates ? thread_all_switches(channel->pid) : NAN;
    struct batch batch;
    if (!concurrency_time(worker, account->job, calls, &batch))
        return false;
    struct thread_counts after = read_asleep(channel);
    events[FAULTS] = worker->migrates ? 0 : after.faults - before.faults;
    events[SWITCHES] = after.switches - before.switches;
    /* A thread that is preempted on its way to sleep may find the time over when it runs again. */
    account->may_lack[SWITCHES] = after.preemptions - before.preemptions;
    /* The calls may have been on any thread, and it takes a system call to move them on purpose. */
    if (channel->thread != thread)
        events[SWITCHES] =
            makes_no_syscall(account->counted) ? 0 : thread_all_switches(channel->pid) - all_before;
    return true;
}

/* A goroutine that is locked to its thread has its faults there, but the thread sleeps whenever it
 * gives way to another, which happens in no ordinary program. One that is free may move, and then
 * has other threads' switches in its count. Both can only be too many. */
static bool measure_migrating(struct account *account, struct accounted found[ACCOUNT_FIGURES])
{
    struct accounted migrating[ACCOUNT_FIGURES];
    if (!(found[SWITCHES].per_call > 0) || !worker_let_migrate(account->worker, account->job) ||
        !account->worker->migrates)
        return job_is_live(account->job);
    if (!passes_measure(account, migrating))
        return false;
    /* A traced scheduler is slow enough to miss some short sleeps, so it settles only the rest. */
    if (account->read != read_around_batch && !isnan(migrating[SWITCHES].per_call))
        migrating[SWITCHES].per_call =
            fmax(migrating[SWITCHES].per_call, floor(found[SWITCHES].per_call));
    if (migrating[SWITCHES].per_call < found[SWITCHES].per_call)
        found[SWITCHES] = migrating[SWITCHES];
    return true;
}

struct marked_calls {
    const struct worker *worker;
    struct markers markers;
    pid_t thread; /* that began the latest call */
    struct thread_counts at_start, sum;
    double moved; /* calls that ended on another thread */
};

static bool on_event(void *data, const struct event *event)
{
    struct marked_calls *calls = data;
    const struct channel *channel = calls->worker->channel;
    bool may_be_calling =
        calls->worker->migrates ? event->process == channel->pid : event->thread == channel->thread;
    bool was_calling = calls->markers.phase == CALLING;
    if (event->kind != EVENT_ENTRY || !may_be_calling)
        return false;
    markers_follow(&calls->markers, event);
    bool is_calling = calls->markers.phase == CALLING;
    if (was_calling == is_calling)
        return is_calling;
    struct thread_counts now = thread_read_counts(event->process, event->thread);
    now.switches -= event->stops;
    if (is_calling) {
        calls->thread = event->thread;
        calls->at_start = now;
    } else if (event->thread == calls->thread) {
        calls->sum.faults += now.faults - calls->at_start.faults;
        calls->sum.switches += now.switches - calls->at_start.switches;
    } else {
        calls->moved++;
    }
    return is_calling;
}

static bool read_at_markers(struct account *account, double calls, double events[ACCOUNT_FIGURES])
{
    const struct channel *channel = account->worker->channel;
    struct marked_calls marked = {.worker = account->worker, .markers.has_before = true};
    struct counted counted;
    observer_listen(channel->observer, on_event, &marked);
    bool done = worker_count(account->worker, account->job, calls, NAN, &counted);
    observer_listen(channel->observer, NULL, NULL);
    if (done && marked.markers.calls != calls)
        return worker_lose(account->worker, account->job,
                           "the observer missed some calls' markers");
    events[FAULTS] = account->worker->migrates ? 0 : marked.sum.faults;
    /* The calls that stayed on their thread stand for all; NAN if there are none. */
    events[SWITCHES] =
        marked.moved ? marked.sum.switches * calls / (calls - marked.moved) : marked.sum.switches;
    return done;
}

/* In a worker of its own. Returns why a figure is unknown, if one is. */
static char *measure_thread(struct run *run, const struct job *job, bool at_markers,
                            struct accounted found[ACCOUNT_FIGURES])
{
    struct job *stand_in = job_stand_in(job->probe, job->result->cpu, run->plan->env);
    struct worker *worker = open_warm(run, stand_in, at_markers);
    struct account account = {
        .read = at_markers ? read_at_markers : read_around_batch,
        .worker = worker,
        .job = stand_in,
        .timeout = run->plan->timeout,
        .counted = job->result->syscalls,
        .noise = job->probe->program->is_native && !at_markers ? NOISE_BY_ACCIDENT : NOISE_BY_TIME};
    if (!worker || !worker_touch_heap(worker, stand_in) || !passes_measure(&account, found) ||
        !measure_migrating(&account, found))
        found[FAULTS] = found[SWITCHES] = unknown;
    char *why = g_strdup(job_is_live(stand_in) ? NO_ACCOUNT : stand_in->result->reason);
    worker_close(worker);
    job_free(stand_in);
    return why;
}

/* What the whole loop has none of, the call has none of. The rest takes a tracer to tell apart. */
static void leave_out_before(struct run *run, const struct job *job,
                             struct accounted found[ACCOUNT_FIGURES], char **why_unknown)
{
    struct accounted within[ACCOUNT_FIGURES] = {unknown, unknown};
    if (run->observer == OBSERVER_NONE && !run->why_no_ptrace)
        choose_observer(run);
    g_free(*why_unknown);
    *why_unknown =
        run->observer == OBSERVER_PTRACE
            ? measure_thread(run, job, true, within)
            : g_strconcat("the call's can't be told from those of `before`: ", run->why_no_ptrace,
                          NULL);
    for (int i = 0; i < ACCOUNT_FIGURES; i++)
        if (found[i].per_call > 0 && !(within[i].per_call > found[i].per_call))
            found[i] = within[i];
}

static void warn_of_faults(struct result *result, double faults)
{
    double shown = faults < 10 ? round(10 * faults) / 10 : round(faults);
    g_autofree char *message = g_strdup_printf(
        "a call takes %s page fault%s%s, which enter%s the kernel without a system call",
        (shown < 10 ? figure_count(shown, NAN) : figure_whole(shown)).text, shown == 1 ? "" : "s",
        faults == shown ? "" : " on average", shown == 1 ? "s" : "");
    warnings_add(result->warnings, "page-faults", message,
                 "to avoid them, reuse memory that has been touched; the rule `faults == 0` gates "
                 "on them");
}

void measure_faults(struct run *run, struct job *job)
{
    struct result *result = job->result;
    if (!run->plan->channel->shares_machine && run->plan->only_accounts)
        result_set_unknown(result, "detail", WHY_REMOTE, NULL);
    bool is_wanted = result->detail && detail_wants(run->plan, METRIC_OF_THREAD);
    if (!job_is_live(job) || !(is_wanted || job->may_fault))
        return;
    struct accounted found[ACCOUNT_FIGURES];
    g_autofree char *why = measure_thread(run, job, false, found);
    if (job->probe->before && (found[FAULTS].per_call > 0 || found[SWITCHES].per_call > 0))
        leave_out_before(run, job, found, &why);
    if (found[FAULTS].per_call >= MOST_CALLS_SHARE)
        warn_of_faults(result, found[FAULTS].per_call);
    if (is_wanted)
        detail_record_account(result, METRIC_OF_THREAD, found, why);
}

void glance_at_faults(struct worker *worker, struct job *job)
{
    enum { CALLS = 32 };
    pid_t pid = worker->channel->pid;
    if (!job->effort.diagnoses || !job_is_live(job))
        return;
    struct job *stand_in = job_stand_in(job->probe, job->result->cpu, NULL);
    stand_in->slot = job->slot;
    double faults = thread_read_counts(pid, 0).faults;
    double calls = 0, spent_ns = 0;
    struct batch batch;
    while (calls < CALLS && spent_ns < GLANCE_NS &&
           worker_time(worker, stand_in, fmax(calls, 1), &batch)) {
        calls += batch.calls;
        spent_ns += batch_cost_ns(&batch) * batch.calls;
    }
    job->may_fault = thread_read_counts(pid, 0).faults - faults > MOST_CALLS_SHARE / 2 * calls;
    job_free(stand_in);
}
