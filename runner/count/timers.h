/* Threads that wait with a timeout. One that sleeps through a whole pause may do the calls' work
 * when it wakes, as an exporter does that flushes every five seconds. */
#ifndef CALLCOST_COUNT_TIMERS_H
#define CALLCOST_COUNT_TIMERS_H

#include "catalog/runtime_code.h"
#include "count/lookups.h"

/* Both arguments must outlive it. */
struct timers *timers_new(const struct runtime_code *code, const struct lookups *lookups);
/* Accepts NULL. */
void timers_free(struct timers *timers);

/* For a thread of the runtime's own. */
void timers_ignore(struct timers *timers, pid_t thread);
void timers_follow(struct timers *timers, const struct event *event);
/* At the end of a whole pause, which began then. */
void timers_end_pause(struct timers *timers, double began_ns, double pause_ns);
/* Once the worker has stopped the runtime's own timers: a wait that serves both those and the
 * user's has to outlast another pause. Returns whether there is such a wait. */
bool timers_forget_runtimes(struct timers *timers);

/* Neither counts the runtime's own timers, nor a pool that waits for work. */
bool timers_are_running(const struct timers *timers);
bool timers_outlasted_pause(const struct timers *timers);

#endif
