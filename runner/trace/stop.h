/* What one of ptrace's stops means. */
#ifndef CALLCOST_TRACE_STOP_H
#define CALLCOST_TRACE_STOP_H

#include "trace/backend.h"

/* Emits the events of a stop with this wait status, and resumes the task. Returns the task that the
 * stop announced, or NULL. A task that is no longer traced is removed. */
struct task *stop_serve(struct task *task, int status);
/* Adds a task that has just been made, and is yet to be served at its first stop. */
struct task *stop_add_newborn(struct observer *observer, pid_t id, pid_t process);
/* Resumes a task that was held. */
void stop_let_go(struct task *task);

#endif
