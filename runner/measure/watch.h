/* Watches a loaded probe over ever more calls, until its counts can be told. */
#ifndef CALLCOST_MEASURE_WATCH_H
#define CALLCOST_MEASURE_WATCH_H

#include "measure/worker.h"
#include "report/rates.h"

struct patience {
    double busy_calls;  /* to watch when each call makes the same system calls */
    double quiet_calls; /* to watch when they make none */
    double least_calls; /* to watch even past the budget */
    double rare_events; /* to see of a fraction, within the budget; 0 for the fewest that do */
    double budget_ns;
    struct habits habits;
    const char *const *only; /* the names that are of interest; NULL for all */
};

/* Tallies are per call. */
struct watched {
    struct rates rates;
    struct tally errors, others;
    double call_ns; /* while it was watched */
};

/* Clear `watched` afterwards, whatever the outcome. */
bool watch_calls(struct worker *worker, struct job *job, const struct patience *patience,
                 struct watched *watched);
/* Marks the rates unsteady if a fraction comes with the time that passes, as a flush every second
 * does, and so depends on how fast the calls are made. */
bool watch_after_pauses(struct worker *worker, struct job *job, struct watched *watched);
void watched_clear(struct watched *watched);

#endif
