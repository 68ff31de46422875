/* A call's page faults and context switches, by the kernel's account of the calling thread. */
#include "measure/stages.h"

#include "base/clock.h"
#include "count/markers.h"
#include "measure/passes.h"
#include "report/figure.h"
#include "trace/counters.h"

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
    return counters_read_thread(channel->pid, channel->thread);
}

/* Nothing watches the calls, so they sleep as they do when they are timed. */
static bool read_around_batch(struct account *account, double calls, double events[ACCOUNT_FIGURES])
{
    const struct channel *channel = account->worker->channel;
    pid_t thread = channel->thread;
    struct thread_counts before = read_asleep(channel);
    struct batch batch;
    if (!worker_time(account->worker, account->job, calls, &batch))
        return false;
    struct thread_counts after = read_asleep(channel);
    bool has_moved = channel->thread != thread;
    events[FAULTS] = has_moved ? INFINITY : after.faults - before.faults;
    events[SWITCHES] = has_moved ? INFINITY : after.switches - before.switches;
    return true;
}

/* A thread that its goroutine is locked to sleeps whenever that gives way to another, which no
 * thread of an ordinary program does. Where the calls then keep moving, it did have to sleep. */
static bool measure_roaming(struct account *account, double per_call[ACCOUNT_FIGURES])
{
    double roaming[ACCOUNT_FIGURES];
    if (!(per_call[SWITCHES] > 0) || !worker_roam(account->worker, account->job) ||
        !account->worker->roams)
        return job_is_live(account->job);
    if (!passes_measure(account, roaming))
        return false;
    per_call[SWITCHES] = fmin(per_call[SWITCHES], roaming[SWITCHES]);
    return true;
}

/* Returns NULL, or why the figures are unknown. */
static char *measure_thread(struct run *run, const struct job *job,
                            double per_call[ACCOUNT_FIGURES])
{
    struct job *stand_in = job_stand_in(job->probe, job->result->cpu, run->plan->env);
    struct account account = {read_around_batch, open_warm(run, stand_in, false), stand_in,
                              run->plan->timeout, false};
    if (!account.worker || !worker_touch_heap(account.worker, stand_in) ||
        !passes_measure(&account, per_call) || !measure_roaming(&account, per_call))
        per_call[FAULTS] = per_call[SWITCHES] = NAN;
    char *why = g_strdup(job_is_live(stand_in) ? NO_ACCOUNT : stand_in->result->reason);
    worker_close(account.worker);
    job_free(stand_in);
    return why;
}

static void warn_of_faults(struct result *result, double faults)
{
    double shown = faults < 10 ? round(10 * faults) / 10 : round(faults);
    g_autofree char *message = g_strdup_printf(
        "a call takes %s page fault%s, which enter%s the kernel without a system call",
        figure_count(shown, NAN).text, shown == 1 ? "" : "s", shown == 1 ? "s" : "");
    warnings_add(result->warnings, "page-faults", message,
                 "to avoid them, reuse memory that has been touched; the rule `faults == 0` gates "
                 "on them");
}

void measure_faults(struct run *run, struct job *job)
{
    struct result *result = job->result;
    if (!job_is_live(job) || !(result->detail || job->may_fault))
        return;
    double per_call[ACCOUNT_FIGURES];
    g_autofree char *why = measure_thread(run, job, per_call);
    if (per_call[FAULTS] >= MOST_CALLS_SHARE)
        warn_of_faults(result, per_call[FAULTS]);
    if (!result->detail)
        return;
    detail_record(result, "faults", per_call[FAULTS], why, &result->detail->faults);
    detail_record(result, "switches", per_call[SWITCHES], why, &result->detail->switches);
}

void glance_at_faults(struct worker *worker, struct job *job)
{
    enum { CALLS = 32 };
    pid_t pid = worker->channel->pid;
    if (!job->probe->users || !job_is_live(job))
        return;
    struct job *stand_in = job_stand_in(job->probe, job->result->cpu, NULL);
    stand_in->slot = job->slot;
    double faults = counters_read_thread(pid, 0).faults;
    double calls = 0, spent_ns = 0;
    struct batch batch;
    while (calls < CALLS && spent_ns < GLANCE_NS &&
           worker_time(worker, stand_in, fmax(calls, 1), &batch)) {
        calls += batch.calls;
        spent_ns += batch_cost_ns(&batch) * batch.calls;
    }
    job->may_fault = counters_read_thread(pid, 0).faults - faults > MOST_CALLS_SHARE / 2 * calls;
    job_free(stand_in);
}
