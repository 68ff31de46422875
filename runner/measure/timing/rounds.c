/* One round: fresh workers, and their probes' batches interleaved. */
#include "measure/stages.h"

#include "measure/timing/turns.h"

#include <math.h>

/* Each live worker takes five descriptors, and its setup's memory. */
enum { MOST_WORKERS = 16 };
#define AMPLE_BYTES (2.0 * (1 << 30))

/* The jobs that are timed together. */
struct heat {
    struct run *run;
    unsigned round;
    GPtrArray *workers, *entrants;
    double resident_bytes;
    bool has_apart; /* a job that is timed apart */
    bool is_closed; /* to others like that */
};

static struct entrant *entrant_of(const struct heat *heat, const struct job *job)
{
    for (guint i = 0; i < heat->entrants->len; i++)
        if (((struct entrant *)heat->entrants->pdata[i])->job == job)
            return heat->entrants->pdata[i];
    return NULL;
}

static struct worker *worker_to_share(const struct heat *heat, const struct job *job)
{
    for (guint i = 0; i < heat->entrants->len; i++) {
        const struct entrant *entrant = heat->entrants->pdata[i];
        if (entrant->worker && !entrant->worker->lost && jobs_can_share(entrant->job, job))
            return entrant->worker;
    }
    return NULL;
}

static bool has_room_for(const struct heat *heat, const struct job *job)
{
    if (job->effort.is_apart && (heat->is_closed || (job->why_solitude && heat->has_apart)))
        return false;
    /* One place is kept for its reference. */
    return worker_to_share(heat, job) || heat->workers->len < 2 ||
           (heat->workers->len + 1 < MOST_WORKERS && heat->resident_bytes < AMPLE_BYTES);
}

static bool get_ready(const struct run *run, struct worker *worker, struct job *job)
{
    if (!worker_load(worker, job) || (job->effort.is_apart && !worker_roam(worker, job)))
        return false;
    if (run->plan->calls == 0)
        return warm_up(worker, job);
    job->pace = (struct pace){.calls = run->plan->calls, .batches = 1};
    return true;
}

/* Returns false when a worker was lost that others may have shared. */
static bool enter(struct heat *heat, struct job *job)
{
    run_progress(heat->run, "timing", job);
    for (guint i = 0; job->effort.is_apart && i < heat->entrants->len; i++) {
        struct job *other = ((struct entrant *)heat->entrants->pdata[i])->job;
        if (other->effort.is_apart)
            other->has_company = job->has_company = true;
    }
    heat->has_apart |= job->effort.is_apart;
    heat->is_closed |= job->why_solitude != NULL;
    struct worker *shared = worker_to_share(heat, job);
    struct worker *worker = shared ? shared : open_for_round(heat->run, job, heat->round);
    g_ptr_array_add(heat->entrants, entrant_new(job, worker));
    if (!worker)
        return true;
    bool is_ready = get_ready(heat->run, worker, job);
    if (!shared) {
        g_ptr_array_add(heat->workers, worker);
        heat->resident_bytes += fmax(worker_resident_bytes(worker), 0);
    }
    return is_ready || !shared || !worker->lost;
}

static bool lacks_round(const struct job *job, unsigned round)
{
    return job_is_live(job) && job->rounds->len == round;
}

/* A reference that has had its round in an earlier heat runs again, so that the pair meets the same
 * drift. */
static bool enter_with_reference(struct heat *heat, struct job *job)
{
    struct job *reference = job->reference;
    if (!enter(heat, job))
        return false;
    bool is_due = reference && job_is_live(reference) && reference->last_round >= heat->round &&
                  (reference->rounds->len == heat->round || heat->run->plan->calls == 0);
    bool may_join = is_due && !(reference->effort.is_apart &&
                                (heat->is_closed || (reference->why_solitude && heat->has_apart)));
    return !may_join || entrant_of(heat, reference) ||
           (job_is_versus(job) ? enter_with_reference : enter)(heat, reference);
}

/* Loads and warms up the jobs that lack this round, as far as there is room. The order turns with
 * the rounds, so that no probe is always the first. */
static bool fill(struct heat *heat, GPtrArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[heat->round % 2 ? jobs->len - 1 - i : i];
        if (lacks_round(job, heat->round) && job->last_round >= heat->round &&
            !entrant_of(heat, job) && has_room_for(heat, job) && !enter_with_reference(heat, job))
            return false;
    }
    for (guint i = 0; i < heat->entrants->len; i++) {
        struct entrant *entrant = heat->entrants->pdata[i];
        entrant->reference = entrant_of(heat, entrant->job->reference);
    }
    return true;
}

/* A probe's first calls can undo what a JIT compiled for one that was warmed up before it. */
static bool settle_again(const struct heat *heat)
{
    for (guint i = 0; i < heat->entrants->len && heat->run->plan->calls == 0; i++) {
        const struct entrant *entrant = heat->entrants->pdata[i];
        struct job *job = entrant->job;
        if (job_is_live(job) && job->effort.warms_every_round &&
            job->slot + 1 < entrant->worker->slots && !stay_settled(entrant->worker, job) &&
            entrant->worker->lost)
            return false;
    }
    return true;
}

static struct round paired_round(const struct entrant *entrant, unsigned number)
{
    struct round round = entrant_round(entrant);
    const struct entrant *reference = entrant->reference;
    if (!reference || !job_is_live(reference->job))
        return round;
    struct round here = entrant_round(reference);
    const GArray *kept = reference->job->rounds;
    /* A plain row's own round is set right by its reference, and its twin's has to follow. */
    bool is_twin = job_is_versus(entrant->job);
    struct round base = kept->len > number ? g_array_index(kept, struct round, number)
                        : is_twin          ? paired_round(reference, number)
                                           : here;
    double paired = paired_typical_ns(BATCHES(entrant), BATCHES(reference));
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

static void record(const struct heat *heat)
{
    g_autofree struct round *rounds = g_new(struct round, heat->entrants->len);
    for (guint i = 0; i < heat->entrants->len; i++)
        if (lacks_round(((struct entrant *)heat->entrants->pdata[i])->job, heat->round))
            rounds[i] = paired_round(heat->entrants->pdata[i], heat->round);
    for (guint i = 0; i < heat->entrants->len; i++) {
        const struct entrant *entrant = heat->entrants->pdata[i];
        struct job *job = entrant->job;
        if (!lacks_round(job, heat->round))
            continue;
        g_array_append_val(job->rounds, rounds[i]);
        job->unsettled_rounds += job->warming.ran_out;
        pace_next_round(job, &rounds[i]);
        heat->run->own_ns += rounds[i].mean_ns * rounds[i].calls;
        heat->run->lost_ns += rounds[i].lost_ns;
        job->has_company = false;
        if (!entrant->worker->lost)
            check_answer(heat->run, entrant->worker, job);
        /* Counting has had its glance, and --calls allows no call beyond its number. */
        if (heat->round == 0 && !job->result->syscalls && heat->run->plan->calls == 0)
            glance_at_faults(entrant->worker, job);
    }
}

void time_round(struct run *run, GPtrArray *jobs, unsigned number)
{
    /* A lost worker fails the probe that it was running. The others start the round again. */
    for (bool more = true; more;) {
        g_autoptr(GPtrArray) workers = g_ptr_array_new_with_free_func(worker_close);
        g_autoptr(GPtrArray) entrants = g_ptr_array_new_with_free_func(entrant_free);
        struct heat heat = {run, number, workers, entrants, .resident_bytes = 0};
        if (fill(&heat, jobs) && settle_again(&heat) && take_turns(entrants, number))
            record(&heat);
        for (guint i = 0; i < entrants->len; i++) {
            struct job *job = ((struct entrant *)entrants->pdata[i])->job;
            job->has_company = job->has_clashed = false;
        }
        more = entrants->len > 0;
    }
}
