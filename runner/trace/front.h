/* A shell has to see its job stop when the command does, but a tracer that stops would hold up the
 * command's other processes, and could not let the command go on after a SIGCONT. So callcost
 * splits in two. The front is the process that the shell started: it passes signals on, stops with
 * the command, and ends as the other one does. The other one does all the work. */
#ifndef CALLCOST_TRACE_FRONT_H
#define CALLCOST_TRACE_FRONT_H

#include "base/error.h"

#include <sys/types.h>

/* Returns only in the process that works. Call it before any thread or child is started. */
bool front_split(GError **error);
bool front_exists(void);

/* The first of callcost's own processes. */
pid_t front_or_self(void);

/* For work that must be wound up. From now on, nothing that stops or kills the front or its job
 * reaches this process, which has to look whether the front is gone. */
void front_outlive(void);
bool front_is_gone(void);
/* Has the front exit with that status, and gives up the descriptors that its caller may wait on. */
void front_dismiss(int exit_status);

/* Has the front stop by this signal, or with 0 go on. Without a front, does nothing. */
void front_set_stopped(int number);

#endif
