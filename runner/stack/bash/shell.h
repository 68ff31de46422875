/* The data of a stopped bash: its call stack, its inputs and its commands. */
#ifndef CALLCOST_STACK_BASH_SHELL_H
#define CALLCOST_STACK_BASH_SHELL_H

#include "stack/bash/layout.h"
#include "stack/stopped.h"

struct shell {
    const struct bash_layout *layout;
    uint64_t bias;
    struct stopped *stopped;
};

int shell_number(const struct shell *shell, enum bash_variable variable);

/* One index of FUNCNAME, BASH_SOURCE and BASH_LINENO. The texts are interned. */
struct shell_call {
    const char *function, *file;
    unsigned callers_line;
};

/* struct shell_call, the innermost first; or NULL where they can't be read. */
GArray *shell_calls(const struct shell *shell);

/* Where bash thinks that the function's definition begins, or 0. */
unsigned shell_definition_line(const struct shell *shell, const char *function);

/* What bash reads its commands from. Each input but the outermost has interrupted another. */
struct shell_input {
    const char *name;      /* interned: a file, "eval", "trap" and the like; or NULL */
    unsigned callers_line; /* `line_number` when it began */
    uint64_t saved;        /* the interrupted one */
};

struct shell_input shell_input(const struct shell *shell);
struct shell_input shell_outer_input(const struct shell *shell, struct shell_input input);

/* The text after -c, which the caller frees; or NULL. */
char *shell_option_text(const struct shell *shell);

/* A line of a command, and what must stand there. */
struct shell_command {
    unsigned line;            /* or 0 */
    char **words;             /* the first ones of a simple command, to be freed; or NULL */
    const char *const *marks; /* of any other: one of these texts */
};

/* The command that was begun last, if that is still running. A subshell stays there when it is
 * over, so it counts only while its process is tended. */
struct shell_command shell_command(const struct shell *shell, bool tends_child);

#endif
