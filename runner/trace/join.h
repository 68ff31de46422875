/* Watches a process that is running already, with all its threads and descendants, and leaves it as
 * it was. */
#ifndef CALLCOST_TRACE_JOIN_H
#define CALLCOST_TRACE_JOIN_H

#include "trace/launch.h"

/* The words that the process was started with, which the caller frees. Fails with EXIT_USAGE where
 * there is no such process. */
char **join_read_command(pid_t pid, GError **error);
/* The variables that it was started with. The caller frees them. */
char **join_read_environment(pid_t pid);

/* Of launch->scope.pid; call it once. Returns at that process's end, after the scope's seconds, or
 * at a signal that asks callcost to end. Fails with EXIT_FAULT and the remedy where it is refused.
 */
bool join_process(const struct command_launch *launch, struct command_end *end, GError **error);

/* Call it last. A transfer that joining has cut needs its tracer until it is complete: then the
 * front exits with that status, and this returns only later. */
void join_finish(int exit_status);

#endif
