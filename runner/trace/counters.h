/* The CPU's own counters, and the kernel's counts for a thread. */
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

/* Since the thread began; NAN where /proc doesn't tell. */
struct thread_counts {
    double faults;   /* minor and major */
    double switches; /* the voluntary ones: it went to sleep, or stopped for its tracer */
    double preemptions;
};

/* With 0 for the thread, the faults are those of the whole process. */
struct thread_counts counters_read_thread(pid_t pid, pid_t thread);
/* The switches of all the threads that the process has now. */
double counters_read_switches_of_all(pid_t pid);

#endif
