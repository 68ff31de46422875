/* One round: fresh workers, and their probes' batches interleaved. */
#include "measure/stages.h"

#include "measure/timing/concurrency.h"
#include "measure/timing/replay.h"
#include "measure/timing/turns.h"

#include <math.h>

/* Each live worker takes five descriptors, and its setup's memory. */
enum { MOST_WORKERS = 16 };
#define AMPLE_BYTES (2.0 * (1 << 30))

/* The jobs that are timed together. */
struct group {
    struct run *run;
    unsigned round;
    GPtrArray *workers, *members;
    double resident_bytes;
    bool has_isolated;
    bool is_closed; /* to further isolated jobs */
};

static struct member *member_of(const struct group *group, const struct job *job)
{
    for (guint i = 0; i < group->members->len; i++)
        if (((struct member *)group->members->pdata[i])->job == job)
            return group->members->pdata[i];
    return NULL;
}

/* Whether it belongs in a worker for calls with threads. */
static bool is_threaded(const struct group *group, const struct job *job)
{
    return job->concurrency.needs_other_worker && !job->effort.is_isolated &&
           !group->run->plan->channel->shares_process;
}

static struct worker *worker_to_share(const struct group *group, const struct job *job)
{
    for (guint i = 0; i < group->members->len; i++) {
        const struct member *member = group->members->pdata[i];
        if (member->worker && !member->worker->lost && jobs_can_share(member->job, job) &&
            member->is_threaded == is_threaded(group, job))
            return member->worker;
    }
    return NULL;
}

/* Threads that never rest would take CPUs from every other call. */
static bool has_never_idle(const struct group *group)
{
    for (guint i = 0; i < group->members->len; i++)
        if (((struct member *)group->members->pdata[i])->job->concurrency.is_never_idle)
            return true;
    return false;
}

static bool can_stand_beside(const struct group *group, const struct job *job)
{
    return group->members->len == 0 || (!job->concurrency.is_never_idle && !has_never_idle(group));
}

static bool has_room_for(const struct group *group, const struct job *job)
{
    if (!can_stand_beside(group, job))
        return false;
    if (job->effort.is_isolated &&
        (group->is_closed || (job->why_timed_alone && group->has_isolated)))
        return false;
    /* One place is kept for its reference. */
    return worker_to_share(group, job) || group->workers->len < 2 ||
           (group->workers->len + 1 < MOST_WORKERS && group->resident_bytes < AMPLE_BYTES);
}

static bool load(const struct run *run, struct worker *worker, struct job *job)
{
    bool migrates = job->effort.is_isolated || job->concurrency.has_helpers;
    return concurrency_load(worker, job, run->plan->channel->shares_process) &&
           (!migrates || worker->migrates || worker_let_migrate(worker, job));
}

/* The first round warms each job right after its setup, which shows whose any threads are. */
static bool get_ready(const struct group *group, struct member *member)
{
    struct job *job = member->job;
    if (!load(group->run, member->worker, job))
        return false;
    if (group->round > 0 && group->run->plan->calls == 0) {
        member->phase = MEMBER_LOADED;
        return true;
    }
    if (group->run->plan->calls == 0)
        return warm_up(member->worker, job);
    job->pace = (struct pace){.calls = group->run->plan->calls, .batches = 1};
    return true;
}

static void start_replay(struct member *member)
{
    if (member->phase == MEMBER_LOADED && job_is_live(member->job)) {
        replay_start(member->worker, member->job);
        member->phase = MEMBER_REPLAYING;
    }
}

/* Warms the members that are only loaded. Returns false when a shared worker was lost. */
static bool warm_loaded(const GPtrArray *members)
{
    for (guint i = 0; i < members->len; i++)
        start_replay(members->pdata[i]);
    for (int phase = MEMBER_REPLAYING; phase < MEMBER_WARM; phase++) {
        for (guint i = 0; i < members->len; i++) {
            struct member *member = members->pdata[i];
            if ((int)member->phase != phase)
                continue;
            bool done = phase == MEMBER_REPLAYING
                            ? replay_finish(member->worker, member->job)
                            : warm_up_after_replay(member->worker, member->job);
            member->phase = done ? phase + 1 : MEMBER_WARM;
            if (member->worker->lost && member->worker->slots > 1)
                return false;
        }
    }
    return true;
}

/* Returns false when a worker was lost that others may have shared. */
static bool enter(struct group *group, struct job *job)
{
    run_progress_in_round(group->run, job, group->round);
    for (guint i = 0; job->effort.is_isolated && i < group->members->len; i++) {
        struct job *other = ((struct member *)group->members->pdata[i])->job;
        if (other->effort.is_isolated)
            other->is_beside_setup = job->is_beside_setup = true;
    }
    group->has_isolated |= job->effort.is_isolated;
    group->is_closed |= job->why_timed_alone != NULL;
    struct worker *shared = worker_to_share(group, job);
    struct worker *worker = shared ? shared : open_for_round(group->run, job, group->round);
    struct member *member = member_new(job, worker);
    member->is_threaded = is_threaded(group, job);
    g_ptr_array_add(group->members, member);
    if (!worker)
        return true;
    bool is_ready = get_ready(group, member);
    if (job->effort.is_isolated) /* no later job needs its worker */
        start_replay(member);
    if (!shared) {
        g_ptr_array_add(group->workers, worker);
        job->resident_bytes = fmax(job->resident_bytes, worker_resident_bytes(worker));
        group->resident_bytes += job->resident_bytes;
    }
    return is_ready || !shared || !worker->lost;
}

static bool lacks_round(const struct job *job, unsigned round)
{
    return job_is_live(job) && job->rounds->len == round;
}

/* A reference that has had its round in an earlier group runs again, so that the pair meets the
 * same drift. */
static bool enter_with_reference(struct group *group, struct job *job)
{
    struct job *reference = job->reference;
    if (!enter(group, job))
        return false;
    bool is_due = reference && job_is_live(reference) && reference->last_round >= group->round &&
                  (reference->rounds->len == group->round || group->run->plan->calls == 0);
    bool may_join = is_due && can_stand_beside(group, reference) &&
                    !(reference->effort.is_isolated &&
                      (group->is_closed || (reference->why_timed_alone && group->has_isolated)));
    return !may_join || member_of(group, reference) ||
           (job_is_versus(job) ? enter_with_reference : enter)(group, reference);
}

/* Loads and warms up the jobs that lack this round, as far as there is room. The order turns with
 * the rounds, so that no probe is always the first. */
static bool fill(struct group *group, GPtrArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[group->round % 2 ? jobs->len - 1 - i : i];
        if (lacks_round(job, group->round) && job->last_round >= group->round &&
            !member_of(group, job) && has_room_for(group, job) && !enter_with_reference(group, job))
            return false;
    }
    for (guint i = 0; i < group->members->len; i++) {
        struct member *member = group->members->pdata[i];
        member->reference = member_of(group, member->job->reference);
    }
    return warm_loaded(group->members);
}

static struct worker *mixed_worker(const struct group *group)
{
    for (guint i = 0; i < group->members->len; i++) {
        const struct member *member = group->members->pdata[i];
        if (member->worker && member->is_threaded != is_threaded(group, member->job))
            return member->worker;
    }
    return NULL;
}

/* Replaces the workers in which a call has turned out to have threads. Returns false where the
 * whole group has to start again. */
static bool separate_threaded(struct group *group, GPtrArray *jobs)
{
    for (struct worker *mixed; (mixed = mixed_worker(group));) {
        for (guint i = group->members->len; i-- > 0;)
            if (((struct member *)group->members->pdata[i])->worker == mixed)
                g_ptr_array_remove_index(group->members, i);
        g_ptr_array_remove(group->workers, mixed);
        if (!fill(group, jobs))
            return false;
    }
    return group->members->len == 1 || !has_never_idle(group);
}

/* A probe's first calls can undo what a JIT compiled for one that was warmed up before it. */
static bool settle_again(const struct group *group)
{
    for (guint i = 0; i < group->members->len && group->run->plan->calls == 0; i++) {
        const struct member *member = group->members->pdata[i];
        struct job *job = member->job;
        if (job_is_live(job) && job->effort.warms_every_round &&
            job->slot + 1 < member->worker->slots && !stay_settled(member->worker, job) &&
            member->worker->lost)
            return false;
    }
    return true;
}

static struct round paired_round(const struct member *member, unsigned number)
{
    struct round round = member_round(member);
    const struct member *reference = member->reference;
    if (!reference || !job_is_live(reference->job))
        return round;
    struct round here = member_round(reference);
    const GArray *kept = reference->job->rounds;
    /* A plain row's own round is set right by its reference, and its twin's has to follow. */
    bool is_twin = job_is_versus(member->job);
    struct round base = kept->len > number ? g_array_index(kept, struct round, number)
                        : is_twin          ? paired_round(reference, number)
                                           : here;
    double paired = paired_typical_ns(BATCHES(member), BATCHES(reference));
    double drift = base.mean_ns / here.mean_ns;
    double typical_drift = is_twin ? base.typical_ns / here.typical_ns : drift;
    /* A reference's rare work would only be noise in the pairs. A coarse clock may have read 0. */
    if (isfinite(paired) && here.mean_ns < (1 + reference->job->effort.precision) * here.typical_ns)
        round.typical_ns = paired;
    if (isfinite(drift) && isfinite(typical_drift)) {
        round.typical_ns *= typical_drift;
        round.mean_ns *= drift;
        round.blocked_ns *= drift;
    }
    return round;
}

static void record(const struct group *group)
{
    g_autofree struct round *rounds = g_new(struct round, group->members->len);
    for (guint i = 0; i < group->members->len; i++)
        if (lacks_round(((struct member *)group->members->pdata[i])->job, group->round))
            rounds[i] = paired_round(group->members->pdata[i], group->round);
    for (guint i = 0; i < group->members->len; i++) {
        const struct member *member = group->members->pdata[i];
        struct job *job = member->job;
        if (!lacks_round(job, group->round))
            continue;
        g_array_append_val(job->rounds, rounds[i]);
        job->unsettled_rounds += job->warming.ran_out;
        concurrency_judge(member->worker, job);
        pace_next_round(job, &rounds[i]);
        group->run->own_ns += rounds[i].mean_ns * rounds[i].calls;
        group->run->lost_ns += rounds[i].lost_ns;
        job->is_beside_setup = false;
        if (!member->worker->lost)
            check_answer(group->run, member->worker, job);
        if (group->round == 0 && glances_in_first_round(group->run->plan))
            glance_at_faults(member->worker, job);
    }
}

void time_round(struct run *run, GPtrArray *jobs, unsigned number)
{
    /* A lost worker fails the probe that it was running. The others start the round again. */
    for (bool more = true; more;) {
        g_autoptr(GPtrArray) workers = g_ptr_array_new_with_free_func(worker_close);
        g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(member_free);
        struct group group = {run, number, workers, members, .resident_bytes = 0};
        if (fill(&group, jobs) && separate_threaded(&group, jobs) && settle_again(&group) &&
            take_turns(members, number))
            record(&group);
        for (guint i = 0; i < members->len; i++) {
            struct job *job = ((struct member *)members->pdata[i])->job;
            job->is_beside_setup = job->has_clashed = false;
        }
        more = members->len > 0;
    }
}
