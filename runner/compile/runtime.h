/* What a folder under guests/ says of its runtime. docs/porting.md explains each key. Text is a
 * template, every list ends with NULL, and whatever the files leave out is NULL. */
#ifndef CALLCOST_COMPILE_RUNTIME_H
#define CALLCOST_COMPILE_RUNTIME_H

#include "base/error.h"
#include "catalog/runtime_code.h"

/* One run of a tool. */
struct tool_run {
    char **run;
    char *in;       /* its working directory */
    GRegex *match;  /* on its output; named groups become names for templates */
    char **collect; /* what each match adds to the list $collected */
};

/* One way of writing a call or a setup into the source. */
struct form {
    GRegex *unless;
    GHashTable *define;
};

/* How to build and start. Each of these builds on the one before. */
enum recipe_kind { FOR_BUILTINS, FOR_USERS, FOR_PROJECTS, RECIPE_KINDS };

struct recipe {
    GHashTable *define, *files;
    GPtrArray *prepare, *build; /* struct tool_run * */
    char **start, **env, **count_options, **count_env, **load;
    char *rebuild_if;   /* a build is never reused when this expands to any text */
    GRegex *rebuild_on; /* nor when this matches the user's text */
    char *marker;       /* the file that shows a project's root */
};

struct imports {
    GHashTable *modules; /* from the name that code uses to the module */
    char *line, *unless;
    GRegex *hoist, *missing, *missing_at_last, *unused, *fallback;
    char *unused_find, *unused_put, *fallback_put;
};

struct error_patterns {
    GRegex *start, *noise, *context, *wrong_form, *no_value;
};

/* The languages whose text callcost reads itself, since they have no script that could. */
enum dialect { DIALECT_NONE, DIALECT_C, DIALECT_CPP };

struct runtime {
    char *folder, *title, *install;
    char **find, **needs, **tool_env, **fixed_env;
    GPtrArray *ask; /* struct tool_run * */
    char *version, *executable;

    /* struct tool_run *: its own program for the calls; or none, where templates make the files */
    GPtrArray *compile;
    char *explain;
    enum dialect dialect;
    GRegex *inert; /* literals, and in its group `comment` comments: no form looks into them */
    GPtrArray *forms, *setup_forms; /* struct form *; never empty */
    GPtrArray *before_forms;        /* likewise; empty where calls can't have a `before` */
    struct imports imports;
    struct error_patterns errors;
    struct recipe recipes[RECIPE_KINDS];
    bool has_sockets;     /* for the worker's commands and replies */
    bool separate_setups; /* each setup of the user's needs a build of its own */

    struct runtime_code code;
    unsigned warmup_batches, warmup_calls;
};

/* A built-in probe, as probes.yml has it. */
struct stored_probe {
    char *topic, *variant; /* the variant may be "" */
    char *call, *setup, *answer;
    char *since; /* the first release that has the call */
};

struct runtime *runtime_read(const char *folder, GError **error);
void runtime_free(struct runtime *runtime);

/* An array of struct stored_probe *; empty for a folder without a probes.yml. */
GPtrArray *stored_probes_read(const char *folder, GError **error);

#endif
