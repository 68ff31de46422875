/* How long a thread had been stopped when its tracer came to it. On a busy machine that can be more
 * than the sleep before the stop.
 *
 * The scheduler notes when a thread last ran, on a clock of that CPU's own, which falls behind by
 * what the hypervisor takes. So that clock is set against ours again and again, and is asked only
 * while the tracer has to wait for a CPU. */
#ifndef CALLCOST_TRACE_LATENESS_H
#define CALLCOST_TRACE_LATENESS_H

#include "trace/event.h"

struct lateness;

struct lateness *lateness_new(void);
void lateness_free(struct lateness *lateness);

/* From an event whose lateness is known, since its thread hasn't slept. */
void lateness_learn(struct lateness *lateness, const struct event *event, double late_ns);
/* For lateness_of(), taken when the thread goes on. */
double lateness_mark(const struct lateness *lateness);
/* From 0, also where it is unknown, up to `most_ns`. Only the tracer's thread may ask. */
double lateness_of(struct lateness *lateness, const struct event *event, double mark,
                   double most_ns);

#endif
