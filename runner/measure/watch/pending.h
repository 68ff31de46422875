/* Work of the calls that no pause brings to light: behind a long timer, or in the kernel. */
#ifndef CALLCOST_MEASURE_WATCH_PENDING_H
#define CALLCOST_MEASURE_WATCH_PENDING_H

#include "measure/worker.h"

/* How long the last of the timers in the worker's event loop or descriptors takes; 0 without any.
 */
bool pending_timer_ns(struct worker *worker, struct job *job, double *ns);

/* Whether a thread of the kernel's takes work from an io_uring, without any system call. */
bool pending_in_polled_ring(pid_t pid);

#endif
