/* Measures a whole command: a probe whose one call is one run. */
#ifndef CALLCOST_MEASURE_COMMAND_H
#define CALLCOST_MEASURE_COMMAND_H

#include "catalog/probe.h"
#include "trace/launch.h"

struct command_plan {
    /* It keeps callcost's standard input, output and error; several runs share the input as
     * trace/replay.h says. Otherwise it has no input, its output
     * is shown only if it fails, and a signal that ends it ends callcost too. */
    bool attached;
    bool prints_report; /* on standard output, afterwards */
    bool no_count, no_stacks;
    char *const *env;     /* NAME=VALUE on top of callcost's own */
    char *const *per;     /* globs: a further row for each function that matches; or NULL */
    unsigned rounds;      /* further runs without tracing, which are timed */
    bool may_add_rounds;  /* where a ratio is in doubt */
    bool *died_of_sigint; /* is set if an attached run did; or NULL */

    struct scope scope;
    /* While a process is joined: turns a report of it so far into a text, and shows that; or NULL.
     */
    char *(*preview)(struct report *so_far);
    void (*show)(const char *text);

    /* It is counted at least `runs` times, and then, with its twins, for as long as `wants_runs`
     * says so of its row. Only the output of its first run is shown. */
    unsigned runs;
    bool (*wants_runs)(const struct report *report, const struct result *plain,
                       const GPtrArray *rules);
    const GPtrArray *rules;
    void (*progress)(const char *doing, double seconds_left); /* or NULL */
    void (*notify)(const char *message);                      /* likewise */
};

/* Appends the command's row, with nothing known. */
struct result *command_add_result(const struct probe *probe, struct report *report);

/* The first probe is the plain one, and the others are the same under conditions. Each runs in its
 * project, if it has one. Adds a result for each; those of `per` follow, for the first. Their runs
 * take turns. A command that fails keeps its counts, with the status `failed`. Fails, and adds
 * nothing, where the first is missing or can't be run (EXIT_USAGE), or where counts are wanted
 * and ptrace is refused (EXIT_FAULT), in which case nothing has run. */
bool measure_commands(const struct command_plan *plan, const GPtrArray *probes,
                      struct report *report, GError **error);

#endif
