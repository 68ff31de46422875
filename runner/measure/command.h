/* Measures a whole command: a probe whose one call is one run. */
#ifndef CALLCOST_MEASURE_COMMAND_H
#define CALLCOST_MEASURE_COMMAND_H

#include "base/error.h"
#include "report/report.h"

struct command_plan {
    char *const *argv;
    char *const *env;   /* NAME=VALUE on top of callcost's own; or NULL */
    const char *folder; /* where it runs, and files are named from; NULL for the current one */
    /* It keeps callcost's standard input, output and error. Otherwise it has no input, its output
     * is shown only if it fails, and a signal that ends it ends callcost too. */
    bool attached;
    bool no_count, no_stacks;
    char *const *per; /* globs: a further row for each function that matches; or NULL */
    unsigned rounds;  /* further runs without tracing, which are timed */
};

/* Adds the command's result to the report and returns it; those of `per` follow it. A command that
 * fails keeps its counts, with the status `failed`. Returns NULL, and adds nothing, for one that is
 * missing or can't be run (EXIT_USAGE), or where nothing can count (EXIT_FAULT). */
struct result *measure_command(const struct command_plan *plan, const char *id,
                               struct report *report, GError **error);

#endif
