/* Warm probes take turns on one CPU, a batch at a time, until their means are precise enough. */
#ifndef CALLCOST_MEASURE_TIMING_TURNS_H
#define CALLCOST_MEASURE_TIMING_TURNS_H

#include "measure/worker.h"

/* One that has failed is left alone, like one that is warm. */
enum member_phase { MEMBER_LOADED, MEMBER_REPLAYING, MEMBER_REPLAYED, MEMBER_WARM };

/* A job in a group of those that are timed together. */
struct member {
    struct job *job;
    bool is_threaded;         /* its worker is one for calls that have threads */
    struct worker *worker;    /* NULL if none started */
    struct member *reference; /* or NULL */
    enum member_phase phase;
    GArray *batches;
    double first_bytes; /* that its worker had in memory */
    unsigned due;       /* batches to add in the next stage */
};

#define BATCHES(member) (const struct batch *)(member)->batches->data, (member)->batches->len

struct member *member_new(struct job *job, struct worker *worker);
void member_free(void *member);
struct round member_round(const struct member *member);

/* Returns false when a worker was lost that others shared. `seed` varies the order. */
bool take_turns(const GPtrArray *members, unsigned seed);

#endif
