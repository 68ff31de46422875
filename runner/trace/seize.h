/* Takes the threads of a running process and of its descendants into an observer. */
#ifndef CALLCOST_TRACE_SEIZE_H
#define CALLCOST_TRACE_SEIZE_H

#include "trace/backend.h"

/* Without stopping it. False with errno set. */
bool seize_thread(const struct observer *observer, pid_t thread);
/* For a thread that is stopped. What it starts inherits this. */
bool seize_set_fate(pid_t thread, bool dies_with_tracer);
/* Adds those of observer->root that it lacks. Fails where one of the root's own is refused; a
 * descendant that is refused goes into observer->refused. Wait statuses that had to be taken
 * meanwhile go to `serve`. */
bool seize_tree(struct observer *observer, void (*serve)(pid_t id, int status), GError **error);

#endif
