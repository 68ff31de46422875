/* One try at building some probes together. */
#ifndef CALLCOST_COMPILE_JOB_H
#define CALLCOST_COMPILE_JOB_H

#include "compile/build_cache.h"
#include "compile/diagnostics.h"
#include "compile/toolchain.h"

struct job {
    struct toolchain *toolchain;
    struct build_cache *cache;
    struct scope *scope; /* with the probes' environment, $build, $store and $temporary */
    GPtrArray *units;
    bool users;           /* or else the probes are built in */
    const char *root;     /* of the project, or NULL */
    double *seconds_left; /* for all jobs of these probes */

    GString *output; /* of the latest tool */
    GError *error;   /* why the latest step failed */

    char *problem;               /* why the job failed */
    const struct probe *suspect; /* whose call the first error is in, or NULL */
    bool hopeless;               /* every one of its probes would fail alike by itself */
};

/* Each of these steps sets the job's `error` when it fails. */
bool job_write(struct job *job, const char *name, const char *text);
bool job_write_json(struct job *job, const char *name, json_t *taken);
bool job_run(struct job *job, struct scope *scope, const struct tool_run *tool);
bool job_run_all(struct job *job, struct scope *scope, const GPtrArray *tools);

/* Sets its problem, from these errors or else from its `error`, and returns false. */
bool job_fail(struct job *job, const GPtrArray *diagnostics);
/* Likewise from the latest output, whose paths may lead into `folder`. `patterns` may be NULL. */
bool job_fail_by_output(struct job *job, const struct error_patterns *patterns, const char *folder);

#endif
