/* Why a running process can't be joined, and what to do about it. */
#ifndef CALLCOST_TRACE_REFUSAL_H
#define CALLCOST_TRACE_REFUSAL_H

#include "base/error.h"

#include <sys/types.h>

/* Fails with EXIT_USAGE for a process that is gone, and with EXIT_FAULT without a /proc. */
bool refusal_check_process(pid_t pid, GError **error);
/* After ptrace has refused that thread of the process with this errno. Always fails. */
bool refusal_explain(pid_t pid, pid_t thread, int cause, GError **error);

#endif
