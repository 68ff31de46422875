/* Runs a user's command as it would run alone: in callcost's process group, with its terminal, its
 * limits and the signal settings that callcost was started with. */
#ifndef CALLCOST_TRACE_LAUNCH_H
#define CALLCOST_TRACE_LAUNCH_H

#include "base/fence.h"
#include "trace/observer.h"
#include "trace/replay.h"

struct command_launch {
    char *const *argv;
    char *const *env;          /* NAME=VALUE on top of callcost's own; or NULL */
    const char *folder;        /* to run it in; or NULL */
    const struct fence *fence; /* to run it within; or NULL */
    /* -1 leaves it the standard descriptors. Any other takes its output and its errors, and then
     * its input is empty unless `input` gives one. */
    int output;
    struct replay *input; /* in place of standard input; or NULL */
    /* With one, it is traced. It also hears callcost's own last steps before the first execve. */
    event_listener *listener;
    void *data;
};

struct command_end {
    int status;         /* as wait() gives it */
    int interrupted_by; /* a signal that asked callcost itself to end meanwhile; or 0 */
    bool has_survivors; /* descendants that run on, unwatched */
    double wall_ns;
};

/* Tries it on a child that runs nothing. Fails with EXIT_FAULT, and names the remedy. */
bool launch_can_trace(GError **error);

/* Returns when the command's first process has ended, and the others have ended or come to rest.
 * Fails with EXIT_USAGE for a command that is missing or can't be run, and with EXIT_FAULT where
 * it can't be traced. The command has not run then. */
bool launch_command(const struct command_launch *launch, struct command_end *end, GError **error);

#endif
