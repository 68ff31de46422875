/* What a runner does for a worker beside it, done at the far end of a line: says how it died, and
 * ends it when nobody listens any more. */
#ifndef CALLCOST_WORKER_SUPERVISOR_H
#define CALLCOST_WORKER_SUPERVISOR_H

#include <stdbool.h>
#include <stddef.h>

/* Forks, and returns false in the child, which is to serve; also where there is no fork. In the
 * parent it returns true once the child has ended, with `death` as in "the worker DEATH", or
 * empty if it was dismissed. */
bool supervisor_outlives_worker(int line_out, char *death, size_t death_size);

/* In the child: its end is no death. An exit status can't say so, since a call may exit too. */
void supervisor_dismiss(void);

#endif
