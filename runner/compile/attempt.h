/* One try at building some probes together. */
#ifndef CALLCOST_COMPILE_ATTEMPT_H
#define CALLCOST_COMPILE_ATTEMPT_H

#include "compile/build_cache.h"
#include "compile/diagnostics.h"
#include "compile/toolchain.h"

struct attempt {
    struct toolchain *toolchain;
    struct build_cache *cache;
    struct scope *scope; /* with the probes' environment, $build, $store and $temporary */
    GPtrArray *units;
    bool users;           /* or else the probes are built in */
    const char *root;     /* of the project, or NULL */
    double *seconds_left; /* for all attempts of these probes */

    GString *output; /* of the latest tool */
    GError *error;   /* why the latest step failed */

    char *problem;               /* why the attempt failed */
    const struct probe *suspect; /* whose call the first error is in, or NULL */
    bool hopeless;               /* every one of its probes would fail alike by itself */
};

/* Each of these steps sets the attempt's `error` when it fails. */
bool attempt_write(struct attempt *attempt, const char *name, const char *text);
bool attempt_write_json(struct attempt *attempt, const char *name, json_t *taken);
bool attempt_run(struct attempt *attempt, struct scope *scope, const struct tool_run *tool);
bool attempt_run_all(struct attempt *attempt, struct scope *scope, const GPtrArray *tools);

/* Sets its problem, from these errors or else from its `error`, and returns false. */
bool attempt_fail(struct attempt *attempt, const GPtrArray *diagnostics);
/* Likewise from the latest output, whose paths may lead into `folder`. `patterns` may be NULL. */
bool attempt_fail_by_output(struct attempt *attempt, const struct error_patterns *patterns,
                            const char *folder);

#endif
