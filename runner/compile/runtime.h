/* What a folder under guests/ says of its runtime. docs/porting.md explains each key. Text is a
 * template, every list ends with NULL, and whatever the files leave out is NULL. */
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
