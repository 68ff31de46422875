/* Parallel copies of a probe as threads of one process. */
#ifndef CALLCOST_WORKER_SPIN_H
#define CALLCOST_WORKER_SPIN_H

#include "worker/slot.h"

struct spin {
    uint64_t batch;            /* calls between two looks at the clock */
    uint64_t start_ns, end_ns; /* on the monotonic clock; from a start of 0, the worker chooses */
    uint64_t calls, wall_ns;   /* the outcome: all threads' calls, from start_ns to the last one */
};

/* Time for every copy to get ready before the common start. */
static inline uint64_t spin_lead_ns(size_t copies)
{
    return 10000000 + 200000 * (uint64_t)copies;
}

/* Pins the calling thread, where that can be done. */
bool spin_pin_self(long cpu);

/* Runs one copy on each CPU, given as text; one beyond all CPUs leaves it unpinned. The calling
 * thread is the first. Returns NULL, or what went wrong. */
const char *spin_copies(const struct slot *slot, struct spin *spin, char **cpus, size_t count);

#endif
