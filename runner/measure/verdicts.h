/* What a report's observations amount to. */
#ifndef CALLCOST_MEASURE_VERDICTS_H
#define CALLCOST_MEASURE_VERDICTS_H

#include "report/report.h"

/* Sets `path` and `cache.cached` from the counts. */
void verdict_from_counts(struct result *result);

/* Warns when a call was seen to sleep, which takes a system call, and none was counted. */
void verdict_on_sleep(struct result *result);

/* Warns when the time is that of system calls which all failed. */
void verdict_on_failures(struct result *result);

/* Warns that warm-up ran out of time. */
void verdict_unsettled(struct result *result);
void verdict_on_endless_work(struct result *result);

/* Warns that the call could not take turns with the others. */
void verdict_timed_alone(struct result *result, const char *fault);

/* Warns when the call costs less than a real call can: `real_call_ns` is an empty one's cost. */
void verdict_on_folding(struct result *result, double real_call_ns);

/* Warns when a clock that is usually read in user space entered the kernel. */
void verdict_on_clock(struct report *report);

/* Warns when the timed loops, which needed `own_ns`, lost much to other tasks or to a CPU quota.
 * `throttled_ns` may be NAN. */
void verdict_on_interference(struct report *report, double own_ns, double lost_ns,
                             double throttled_ns);

/* Fills in a point's speed-up and efficiency, and for mix/c UnixBench's index. */
void verdict_on_scale(struct scale_point *point, const char *id, double alone_per_second);

/* Warns, once, when copies that each had a CPU show more than how the call scales. `cpu_share` is
 * the part of the time that they ran, or NAN. */
void verdict_on_race(struct result *result, unsigned copies, double per_second, double cpu_share);

/* Warns, once, of more copies than CPUs. */
void verdict_on_copies(struct report *report, unsigned copies, unsigned cpus);

#endif
