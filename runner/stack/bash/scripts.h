/* The files behind the names that bash has for its scripts. */
#ifndef CALLCOST_STACK_BASH_SCRIPTS_H
#define CALLCOST_STACK_BASH_SCRIPTS_H

#include "stack/bash/shell.h"

/* One file, or the text of -c, as a shell and its subshells have it. */
struct script {
    const char *path; /* interned */
    enum author author;
    GPtrArray *lines;      /* see text.h; none where it can't be read */
    GHashTable *functions; /* from an interned name to the line that is known to define it */
    bool is_miscounted;    /* bash has lost count of its lines */
};

enum script_use { SCRIPT_IS_MAIN, SCRIPT_IS_SOURCED, SCRIPT_HAS_FUNCTION };

/* A relative name is that of a folder that the shell may have left since. NULL where it may be
 * either of two files. A script holds until the next is asked for. */
struct script *script_named(const struct shell *shell, const char *name, enum script_use use);
/* Without lines, for a shell that had no -c. */
struct script *script_of_option(const struct shell *shell);

/* Whether the function is defined where bash thinks so. One from an eval, a trap or the environment
 * isn't, and its lines are those of no file. */
bool script_defines(const struct script *script, const struct shell *shell, const char *function);

#endif
