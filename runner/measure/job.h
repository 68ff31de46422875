/* One probe on one CPU, while it is being measured. */
#ifndef CALLCOST_MEASURE_JOB_H
#define CALLCOST_MEASURE_JOB_H

#include "measure/effort.h"

/* How a probe's next round begins. */
struct pace {
    double batch_ns; /* the length aimed at; 0 with --calls */
    double calls;    /* in a batch */
    unsigned batches;
};

/* A probe's warm-up in one process. Times are without what other tasks took, so a busy machine
 * warms a call as well. */
struct warming {
    double calls, batches, spent_ns, compiling_ns;
    double first_ns; /* of the first call, which may do much that no other does */
    double usual_ns; /* what the calls took without their rare work and the compiler's */
    double batch_calls;
    double least_ns;  /* a call's usual cost in the cheapest stretch */
    double recent_ns; /* and lately, which one misread stretch doesn't lower for good */
    double grown_bytes;
    bool has_filled_new_pages; /* with what the calls allocate */
    bool is_replayed;          /* it has had the calls that an earlier process needed */
    bool ran_out;              /* of time, before it had settled */
};

/* What is known of a call's helpers: the other threads and the children that it starts or wakes. */
struct concurrency {
    bool is_judged, has_helpers;
    bool is_never_idle;  /* they run without calls too, so they are not waited for */
    bool spin_is_tested; /* for whether they only spin after the calls */
    /* It can't share a worker with calls that have no threads: a C library stays slower once it has
     * had one, and a scheduler that may move calls does so for good. */
    bool needs_other_worker;
    unsigned cpus; /* that it is timed on */
    double batches, helped,
        much_helped;           /* those that were observed, and those that helpers ran in */
    double helpers_ns, own_ns; /* on a CPU, in those batches */
};

struct job {
    const struct probe *probe;
    struct effort effort;
    struct result *result;
    struct job *reference; /* of its ratio, on the same CPU; or NULL */
    char **env;            /* --env, and then the probe's own */
    unsigned slot;         /* in the worker that loaded it last */
    bool answered;         /* its answer was checked */
    bool may_fault;        /* a glance found page faults in most of its calls */
    /* The count with the vDSO hidden, which comes first. */
    bool vdso_is_counted;
    double vdso_cut_at; /* the calls that it had, if it was cut short; or 0 */
    struct tally without_vdso;
    char *why_no_vdso_count;
    char *why_unwatched; /* its wrapper defeats the observer; or NULL */

    struct pace pace;
    struct warming warming;
    GArray *replay; /* double: the calls of each batch that its later warm-ups begin with */
    bool replay_touches_heap;
    double resident_bytes; /* the most that a worker of its own had before its turns */
    struct concurrency concurrency;
    GArray *rounds;      /* struct round */
    unsigned last_round; /* that it is to have, from 0 */
    unsigned rounds_begun;
    bool takes_means; /* of its rounds as samples, and not their typical costs */
    unsigned unsettled_rounds;
    /* While another setup is alive, a fault may be that of a port or a lock which both want. It is
     * then a clash, and the job is tried again alone. */
    bool is_beside_setup, has_clashed;
    char *why_timed_alone; /* the fault of its first clash, or NULL */

    double alone_per_second; /* of one copy, where that was measured beforehand; or 0 */

    struct report *aside; /* holds a stand-in's result */
};

struct job *job_new(const struct probe *probe, struct result *result, char *const *common_env);
/* A job for a trial whose faults are not the row's: they go to a result of its own. */
struct job *job_stand_in(const struct probe *probe, int cpu, char *const *env);
void job_free(void *job);

static inline bool job_is_live(const struct job *job)
{
    return job->result->status == STATUS_OK && !job->has_clashed;
}

/* Whether most of its rounds, and so their median, are of a call that had settled. */
static inline bool job_has_settled(const struct job *job)
{
    return 2 * job->unsettled_rounds < job->rounds->len;
}

/* Whether its time is another process's, so that a JIT has nothing to gain. */
static inline bool job_is_slow(const struct job *job)
{
    return job->probe->topic && job->probe->topic->is_slow;
}

/* The time that its call asks for, which its row leaves out. */
static inline double job_asked_ns(const struct job *job)
{
    return job->probe->topic ? job->probe->topic->asked_ns : 0;
}

/* Whether it is its reference under a condition of --versus. */
static inline bool job_is_versus(const struct job *job)
{
    return job->reference && job->probe->condition.text;
}

/* Whether their workers are started alike. */
bool jobs_start_alike(const struct job *one, const struct job *other);
/* Whether the two can run in one worker. */
bool jobs_can_share(const struct job *one, const struct job *other);

#endif
