/* The CPU's own counters. */
#ifndef CALLCOST_TRACE_COUNTERS_H
#define CALLCOST_TRACE_COUNTERS_H

#include <sys/types.h>

/* The constant-rate counter (x86's TSC, Arm's CNTVCT), or NAN where there is none. */
double counters_read_ticks(void);

enum pmu_event { PMU_CYCLES, PMU_USER_CYCLES, PMU_KERNEL_INSTRUCTIONS };

/* Starts counting for a thread, which is pinned to that CPU unless it is below 0. Returns a
 * descriptor, or -1 with errno set. */
int counters_open(enum pmu_event event, pid_t thread, int cpu);
/* The count so far, or NAN if the counter wasn't on the CPU all the time. Accepts -1. */
double counters_close(int fd);

#endif
