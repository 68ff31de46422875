/* The time of a traced thread between two of its events, without what tracing adds.
 *
 * The clock would mostly measure the tracer. The scheduler's account of the thread has its time on
 * a CPU, less what a stop costs (stop_cost.h), and tells whether it left the CPU at all. Only then
 * is the clock asked how long it slept. */
#ifndef CALLCOST_TRACE_LAPS_H
#define CALLCOST_TRACE_LAPS_H

#include "trace/event.h"

struct laps;

/* NULL where the kernel keeps no such account. */
struct laps *laps_new(void);
/* Accepts NULL. */
void laps_free(struct laps *laps);

/* Sets the event's `ran_ns` and `blocked_ns` to the thread's time since its last one. A single
 * `ran_ns` may be below zero: only sums are true. */
void laps_stop(struct laps *laps, struct event *event);
/* When all is done about that event, and the thread is about to go on. */
void laps_start(struct laps *laps, const struct event *event);

/* About how many times as long a run of that length took for being traced. */
double laps_slowdown(const struct laps *laps, double wall_ns);

#endif
