/* Measures prepared probes into a report. */
#ifndef CALLCOST_MEASURE_MEASURE_H
#define CALLCOST_MEASURE_MEASURE_H

#include "measure/channel/channel.h"

/* Parallel copies, for `scale`. */
struct scale_plan {
    GArray *copies; /* unsigned, ascending */
    GArray *cpus;   /* int: where copies go in turn; empty where nothing can be pinned */
    unsigned cpu_count;
    bool threads;
    double seconds; /* for each number of copies */
};

struct plan {
    channel_opener *open;
    double (*yardstick)(void);
    GArray *cpus; /* int; empty where nothing can be pinned */
    unsigned rounds;
    bool may_add_rounds; /* where a ratio is in doubt */
    double calls;        /* in one batch a round; 0 to calibrate */
    double timeout;
    char *const *env;
    bool time, count, no_vdso, in_process, detail, explain;
    unsigned only_accounts; /* those of METRIC_ACCOUNTS to which the detail is narrowed; or 0 */
    bool remote;            /* the one worker is on another system, and `cpus` are its CPUs */
    bool gated;             /* rules will read the counts */
    bool narrowed;          /* a half is left out because no rule reads it, and not on request */
    const struct scale_plan *scale; /* or NULL */
    /* Optional. */
    void (*progress)(const char *doing, double seconds_left);
};

/* What an empty call costs on the runner's CPU right now, in ns. NAN where the clock is too slow to
 * tell. */
double measure_yardstick(void);

/* What the first touch of fresh memory costs here, for each byte. */
double measure_new_byte_ns(void);

/* Adds a result for each probe and CPU, and the report's warnings. */
void measure_all(const struct plan *plan, const GPtrArray *probes, struct report *report);

#endif
