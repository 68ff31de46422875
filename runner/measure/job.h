/* One probe on one CPU, while it is being measured. */
#ifndef CALLCOST_MEASURE_JOB_H
#define CALLCOST_MEASURE_JOB_H

#include "catalog/probe.h"

/* How a probe is timed in each round. */
struct pace {
    double batch_ns; /* the length aimed at; 0 until calibrated, and with --calls */
    double calls;    /* in a batch */
    unsigned batches;
    bool has_rare_work;    /* so a round's sample is its mean, and not its median batch */
    double uneven_mean_ns; /* a call's mean, if even the longest batches disagreed with it; or 0 */
};

struct job {
    const struct probe *probe;
    struct result *result;
    char **env;        /* --env, and then the probe's own */
    unsigned slot;     /* in the worker that loaded it last */
    bool answered;     /* its answer was checked */
    bool among_guests; /* another runtime takes turns with it on its CPU */
    bool among_rivals; /* the user has several calls, to be told apart */
    /* The count with the vDSO hidden, which comes first. */
    bool vdso_is_counted;
    double vdso_cut_at; /* the calls that it had, if it was cut short; or 0 */
    struct tally without_vdso;
    char *why_no_vdso_count;
    struct pace pace;
    unsigned unsettled_rounds; /* whose warm-up ran out of time */
    GArray *rounds;            /* struct round */
    struct report *aside;      /* holds a stand-in's result */
};

struct job *job_new(const struct probe *probe, struct result *result, char *const *common_env);
/* A job for a trial whose faults are not the row's: they go to a result of its own. */
struct job *job_stand_in(const struct probe *probe, int cpu, char *const *env);
void job_free(void *job);

static inline bool job_is_live(const struct job *job)
{
    return job->result->status == STATUS_OK;
}

/* Whether the two can run in one worker. */
bool jobs_can_share(const struct job *one, const struct job *other);

#endif
