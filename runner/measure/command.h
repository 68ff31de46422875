/* Measures a whole command: a probe whose one call is one run. */
#ifndef CALLCOST_MEASURE_COMMAND_H
#define CALLCOST_MEASURE_COMMAND_H

#include "catalog/probe.h"

struct command_plan {
    /* It keeps callcost's standard input, output and error; several runs share the input as
     * trace/replay.h says. Otherwise it has no input, its output
     * is shown only if it fails, and a signal that ends it ends callcost too. */
    bool attached;
    bool no_count, no_stacks;
    char *const *per;     /* globs: a further row for each function that matches; or NULL */
    unsigned rounds;      /* further runs without tracing, which are timed */
    bool may_add_rounds;  /* where a ratio is in doubt */
    bool *died_of_sigint; /* is set if an attached run did; or NULL */
};

/* A command, or the same under a condition. It runs in its probe's project, if that has one. */
struct contender {
    const struct probe *probe;
    char **env; /* NAME=VALUE on top of callcost's own */
    /* What its time is held against in place of the plain one, where that works; or NULL. */
    const struct contender *stand_in;
    struct result *result; /* is set */
};

/* Adds a result for each; those of `per` follow, for the first, which is the plain one. Their timed
 * runs take turns. A command that fails keeps its counts, with the status `failed`. Fails, and adds
 * nothing, where the first is missing or can't be run (EXIT_USAGE), or where counts are wanted
 * and ptrace is refused (EXIT_FAULT), in which case nothing has run. */
bool measure_commands(const struct command_plan *plan, struct contender *contenders, size_t count,
                      struct report *report, GError **error);

#endif
