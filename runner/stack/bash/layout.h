/* Where a bash keeps what its reader needs. Addresses are those in its file. */
#ifndef CALLCOST_STACK_BASH_LAYOUT_H
#define CALLCOST_STACK_BASH_LAYOUT_H

#include "stack/native/object.h"

enum bash_variable {
    BASH_GLOBAL_VARIABLES,
    BASH_FUNCTION_DEFINITIONS,
    BASH_INPUT,
    BASH_SAVED_INPUTS,
    BASH_SCRIPT_DESCRIPTOR,
    BASH_LINE_BASE,
    BASH_IS_INTERACTIVE,
    BASH_SHELL_PID,
    BASH_OPTION_TEXT,
    BASH_PRESENT_COMMAND,
    BASH_VARIABLES
};

/* What a native frame of bash is doing. */
enum bash_role {
    BASH_OTHER,
    BASH_RUNS_COMMAND,
    BASH_RUNS_FUNCTION,
    BASH_RUNS_TEXT, /* of a sourced file, an eval, a substitution, a trap or -c */
    BASH_RUNS_SCRIPT,
    BASH_PARSES,
    BASH_REDIRECTS,
    BASH_TENDS_CHILD, /* starts one, or waits for it */
    BASH_EXITS,
};

struct bash_layout {
    uint64_t variables[BASH_VARIABLES];
    GHashTable *roles; /* from a function's start */
    bool may_miscount;
};

/* Kept for the whole run. NULL, with the reason, for a bash that can't be read. */
const struct bash_layout *bash_layout_of(struct object *object, const char **why_not);

enum bash_role bash_role_of(const struct bash_layout *layout, const struct frame *frame);

#endif
