/* What a folder under guests/ says of its runtime, in its runtime.yml. The keys `title`, `install`,
 * `find` and `version` are required.
 *
 *   title, install   the runtime's name in messages, and what to do when it is missing
 *   find             programs to try, in order
 *   ask              tools that identify the program that was found, which is $found
 *   version          the version for reports
 *   executable       the real program behind a shim
 *   needs            other programs that must exist
 *   compile          the compile program's command (compiler.h)
 *   prepare          tools that build that program into $prepared, once for each toolchain
 *   dialect          c, cpp or rust, in place of `compile`
 *   define, files, build, load, explain
 *                    templates, in place of `compile` (template.h)
 *   separate_setups  true when each setup of the user's needs a build of its own
 *   tool_env         variables for every tool, and for the compile program
 *   fixed_env        variables that --env and a probe's `env` may set to these values only
 *   start, env       the worker's command and variables. Without any command, the native worker
 *                    is used
 *   count_options, count_env
 *                    arguments ($count_options in `start`) and variables, only while counting
 *   sockets          true when the worker's descriptors 3 and 4 have to be sockets, and not pipes
 *   warmup_batches, warmup_calls
 *                    how many batches and calls the JIT needs to reach its last tier. No warm-up
 *                    ends before that, or before 50 µs for each of those calls
 *
 * A tool has `run`, a list of arguments that no shell sees. It may have `in`, its working
 * directory, and `match`, a pattern for its output whose named groups become names. The group
 * `release` is the one that a probe's `since` is compared with.
 *
 * Values may use those names as $name or ${name}, and also $folder, $project, $build, $store and
 * $include, the folder of the probe header. A name in capitals is an environment variable.
 *
 * In the structs, every list ends with NULL, and whatever the file leaves out is NULL. */
#ifndef CALLCOST_COMPILE_RUNTIME_H
#define CALLCOST_COMPILE_RUNTIME_H

#include "base/error.h"
#include "catalog/runtime_code.h"
#include "compile/template.h"

/* One run of a tool. */
struct tool_run {
    char **run;
    char *in;      /* its working directory */
    GRegex *match; /* on its output; named groups become names for templates */
};

struct runtime {
    char *folder, *title, *install;
    char **find, **needs, **tool_env, **fixed_env;
    GPtrArray *ask; /* struct tool_run * */
    char *version, *executable;

    const struct compiler *compiler;
    bool separate_setups; /* each setup of the user's needs a build of its own */
    /* For a program of its own. */
    GPtrArray *prepare; /* struct tool_run * */
    char **compile;
    /* For templates. */
    struct definition *define, *files;
    GPtrArray *build; /* struct tool_run * */
    char **load, *explain;

    char **start, **env, **count_options, **count_env;
    bool has_sockets; /* for the worker's commands and replies */
    struct runtime_code code;
    unsigned warmup_batches, warmup_calls;
};

struct runtime *runtime_read(const char *folder, GError **error);
void runtime_free(struct runtime *runtime);

#endif
