/* The CPU time that a thread is charged for being resumed and stopping again.
 *
 * It depends on how long the thread was held before: its CPU falls asleep meanwhile, and the
 * scheduler charges the thread with waking it. So the cost is kept for each length of hold, and is
 * measured all along, since it changes with the machine's load. */
#ifndef CALLCOST_TRACE_STOP_COST_H
#define CALLCOST_TRACE_STOP_COST_H

#include <stdbool.h>

struct stop_cost;

struct stop_cost *stop_cost_new(void);
void stop_cost_free(struct stop_cost *cost);

/* From an EVENT_BLANK that followed such a hold. */
void stop_cost_add(struct stop_cost *cost, double hold_ns, double ran_ns);
/* Goes by the most similar hold that was measured. 0 before any was. */
double stop_cost_ns(const struct stop_cost *cost, double hold_ns);

/* Whether to measure it now, after a hold like this one: often at first, and at random, or it could
 * keep step with a loop. */
bool stop_cost_is_due(struct stop_cost *cost, double hold_ns);
/* A hold that costs the same, and is no longer than it has to be. */
double stop_cost_like_hold_ns(double hold_ns);

#endif
