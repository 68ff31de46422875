/* Threads that wait with a timeout. One that sleeps through a whole pause may do the calls' work
 * when it wakes, as an exporter does that flushes every five seconds. */
#ifndef CALLCOST_COUNT_TIMERS_H
#define CALLCOST_COUNT_TIMERS_H

#include "catalog/runtime_code.h"
#include "count/lookups.h"

/* The first two arguments must outlive it. The threads (pid_t) are those from before any setup. */
struct timers *timers_new(const struct runtime_code *code, const struct lookups *lookups,
                          const GArray *first_threads);
/* Accepts NULL. */
void timers_free(struct timers *timers);

void timers_follow(struct timers *timers, const struct event *event);
/* At the end of a whole pause, which began then. */
void timers_end_pause(struct timers *timers, double began_ns, double pause_ns);

/* Neither counts the runtime's own timers, nor a pool that waits for work. */
bool timers_are_running(const struct timers *timers);
bool timers_outlasted_pause(const struct timers *timers);

#endif
