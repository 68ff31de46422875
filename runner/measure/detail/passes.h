/* Events per call, from an account that is read around passes of many calls. */
#ifndef CALLCOST_MEASURE_DETAIL_PASSES_H
#define CALLCOST_MEASURE_DETAIL_PASSES_H

#include "measure/worker.h"

enum { ACCOUNT_FIGURES = 2 };

struct account {
    /* Makes the calls, and gives what the account gained. NAN is a figure that it can't tell. */
    bool (*read)(struct account *account, double calls, double events[ACCOUNT_FIGURES]);
    double may_lack[ACCOUNT_FIGURES]; /* events, at most, in the last reading */
    struct worker *worker;
    struct job *job;
    double timeout;
    const struct syscalls *counted; /* the row's, or NULL */
    /* What it may hold beside the calls' own. */
    enum {
        NO_NOISE,
        NOISE_BY_ACCIDENT, /* which doesn't come twice */
        NOISE_AT_FIRST,    /* a runtime's work that comes to an end */
        NOISE_BY_TIME      /* a runtime's work that goes on */
    } noise;
    struct accounted least[ACCOUNT_FIGURES]; /* set by measuring: the pass with the fewest */
};

/* A figure is NAN if a pass couldn't tell it. Returns false when the job has failed. */
bool passes_measure(struct account *account, struct accounted found[ACCOUNT_FIGURES]);

#endif
