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

/* The command line's options about measuring are parsed straight into it. */
struct plan {
    const struct channel_kind *channel;
    uint64_t rounds;
    bool has_rounds; /* they were asked for, so none is added where a ratio is in doubt */
    uint64_t calls;  /* in one batch a round; 0 to calibrate */
    double timeout;
    char **env;
    bool no_time, no_count, detail, explain;

    unsigned only_accounts; /* those of METRIC_ACCOUNTS to which the detail is narrowed; or 0 */
    bool gated;             /* rules will read the counts */
    bool narrowed;          /* a half is left out because no rule reads it, and not on request */

    GArray *cpus; /* int, of the workers' system; empty where nothing can be pinned */
    const struct scale_plan *scale; /* or NULL */
    /* Optional. */
    void (*progress)(const char *doing, double seconds_left);
};

/* Adds a result for each probe and CPU, and the report's warnings. */
void measure_all(const struct plan *plan, const GPtrArray *probes, struct report *report);

#endif
