/* Wakes the tracer at a given time, by the SIGCHLD that it waits for anyway. */
#ifndef CALLCOST_TRACE_ALARM_H
#define CALLCOST_TRACE_ALARM_H

#include <stdbool.h>
#include <time.h>

/* Starts as all zeros. */
struct alarm {
    timer_t timer;
    bool exists;
};

/* On the clock of clock_now_ns(); INFINITY for never. */
void alarm_set(struct alarm *alarm, double at_ns);
void alarm_clear(struct alarm *alarm);

#endif
