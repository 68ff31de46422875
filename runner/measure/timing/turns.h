/* Warm probes take turns on one CPU, a batch at a time, until their means are precise enough. */
#ifndef CALLCOST_MEASURE_TIMING_TURNS_H
#define CALLCOST_MEASURE_TIMING_TURNS_H

#include "measure/worker.h"

struct entrant {
    struct job *job;
    struct worker *worker;     /* NULL if none started */
    struct entrant *reference; /* or NULL */
    GArray *batches;
    double first_bytes; /* that its worker had in memory */
    unsigned due;       /* batches to add in the next stage */
};

#define BATCHES(entrant) (const struct batch *)(entrant)->batches->data, (entrant)->batches->len

struct entrant *entrant_new(struct job *job, struct worker *worker);
void entrant_free(void *entrant);
struct round entrant_round(const struct entrant *entrant);

/* Returns false when a worker was lost that others shared. `seed` varies the order. */
bool take_turns(const GPtrArray *entrants, unsigned seed);

#endif
