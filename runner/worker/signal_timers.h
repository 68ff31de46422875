/* Timers that send a signal, for which no thread waits where an observer could see it. */
#ifndef CALLCOST_WORKER_SIGNAL_TIMERS_H
#define CALLCOST_WORKER_SIGNAL_TIMERS_H

#include <stdint.h>

/* The longest time until one is due, or between two of its signals; or 0. */
uint64_t longest_signal_timer_ns(void);

#endif
