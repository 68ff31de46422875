/* The reply to `allocations`. */
#ifndef CALLCOST_WORKER_ALLOCATIONS_H
#define CALLCOST_WORKER_ALLOCATIONS_H

#include "worker/line.h"
#include "worker/slot.h"

/* Only callcost-worker-counting, which is never timed, makes the calls. Other builds skip. */
void allocations_count(const struct slot *slot, uint64_t calls, struct line *reply);

#endif
