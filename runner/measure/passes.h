/* Events per call, from an account that is read around passes of many calls. */
#ifndef CALLCOST_MEASURE_PASSES_H
#define CALLCOST_MEASURE_PASSES_H

#include "measure/worker.h"

enum { ACCOUNT_FIGURES = 2 };

struct account {
    /* Makes the calls, and gives what the account gained. NAN is a figure that it can't tell. */
    bool (*read)(struct account *account, double calls, double events[ACCOUNT_FIGURES]);
    struct worker *worker;
    struct job *job;
    double timeout;
    /* What it may hold beside the calls' own: nothing, a runtime's work that comes to an end, or
     * also the accidents of a busy machine. */
    enum { NO_NOISE, NOISE_AT_FIRST, NOISE_BY_TIME } noise;
};

/* A figure is NAN if a pass couldn't tell it. Returns false when the job has failed. */
bool passes_measure(struct account *account, double per_call[ACCOUNT_FIGURES]);

#endif
