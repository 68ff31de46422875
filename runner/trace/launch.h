/* Runs a user's command as it would run alone: in callcost's process group, with its terminal, its
 * limits and the signal settings that callcost was started with. */
#ifndef CALLCOST_TRACE_LAUNCH_H
#define CALLCOST_TRACE_LAUNCH_H

#include "base/fence.h"
#include "trace/observer.h"
#include "trace/replay.h"

/* What is watched, and how. All zeros is every system call of a command. */
struct scope {
    pid_t pid;            /* of a running process, in place of the command */
    double seconds;       /* for which that is joined; 0 for no limit */
    double after_seconds; /* from a command's start, in which nothing is heard */
    bool samples;         /* in place of system calls */
};

/* Whether threads are met in the middle of their work. */
static inline bool scope_interrupts(const struct scope *scope)
{
    return scope->pid || scope->samples || scope->after_seconds > 0;
}

struct command_launch {
    char *const *argv;
    char *const *env;          /* NAME=VALUE on top of callcost's own; or NULL */
    const char *folder;        /* to run it in; or NULL */
    const struct fence *fence; /* to run it within; or NULL */
    /* -1 leaves it the standard descriptors. Any other takes its output and its errors, and then
     * its input is empty unless `input` gives one. */
    int output;
    struct replay *input; /* in place of standard input; or NULL */
    /* Whether callcost has no further use for its standard input, and for its output. */
    bool gives_input_away, gives_output_away;
    /* With one, it is traced. It also hears callcost's own last steps before the first execve. */
    event_listener *listener;
    void *data;
    struct scope scope;
    /* While joined; or NULL. A forked copy of the tracer makes a text of the listener's data, and
     * another thread shows it. The last one is empty. */
    char *(*preview)(void *data);
    void (*show)(const char *text);
};

struct command_end {
    int status;         /* as wait() gives it */
    int interrupted_by; /* a signal that asked callcost itself to end meanwhile; or 0 */
    bool has_survivors; /* descendants that run on, unwatched */
    bool runs_on;       /* a joined process, which has no status then */
    char *refusal;      /* why one of its descendants is not watched, to be freed; or NULL */
    double looks;       /* that the sampler took */
    double wall_ns;     /* for which it was heard */
};

/* Tries it on a child that runs nothing. Fails with EXIT_FAULT, and names the remedy. */
bool launch_can_trace(GError **error);

/* Fails with EXIT_FAULT where this machine can't watch like that without harm. */
bool launch_check_scope(const struct scope *scope, GError **error);

/* Returns when the command's first process has ended, and the others have ended or come to rest.
 * Fails with EXIT_USAGE for a command that is missing or can't be run, and with EXIT_FAULT where
 * it can't be traced. The command has not run then. */
bool launch_command(const struct command_launch *launch, struct command_end *end, GError **error);

#endif
