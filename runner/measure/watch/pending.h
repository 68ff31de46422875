/* Work of the calls that no pause brings to light: behind a long timer, or in the kernel. */
#ifndef CALLCOST_MEASURE_WATCH_PENDING_H
#define CALLCOST_MEASURE_WATCH_PENDING_H

#include "measure/worker.h"

/* How long the last of the timers takes for which no thread of its own waits: those of an event
 * loop, a descriptor or a signal. 0 without any, and infinite if one can't be read. */
bool pending_timer_ns(struct worker *worker, struct job *job, double *ns);

/* Whether a thread of the kernel's takes work from an io_uring, without any system call. */
bool pending_in_polled_ring(pid_t pid);

#endif
