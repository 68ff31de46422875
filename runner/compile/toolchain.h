/* Finds a runtime's toolchain, and runs its tools. */
#ifndef CALLCOST_COMPILE_TOOLCHAIN_H
#define CALLCOST_COMPILE_TOOLCHAIN_H

#include "compile/runtime.h"
#include "compile/template.h"

struct toolchain {
    const struct runtime *runtime;
    /* $executable, $version, $folder and what `ask` found out. The executable is the real one
     * behind a version manager's shim. */
    struct scope *scope;
    const char *prepared; /* the folder that `prepare` has filled, or NULL; interned */
};

/* The absolute path of the program that `path` means: a file, a name in PATH, or a folder that the
 * runtime is installed in. NULL when there is none. */
char *toolchain_resolve(const struct runtime *runtime, const struct scope *outer, const char *path);

/* Asks `program` who it is; or, when that is NULL, the first one of `find` that works. The error
 * then says what to install. */
struct toolchain *toolchain_find(const struct runtime *runtime, const struct scope *outer,
                                 const char *program, double timeout, GError **error);
void toolchain_free(struct toolchain *toolchain);

/* Whether the program that was named only leads to the executable, and isn't the usual way to it.
 */
bool toolchain_drops_wrapper(const struct toolchain *toolchain);

/* Whether its $release is `least` ("3.1") or later. */
bool toolchain_is_at_least(const struct toolchain *toolchain, const char *least);

/* Runs a tool for `timeout` seconds at most, and puts what it finds out into the scope. `output` is
 * left with what it printed. */
bool tool_run(const struct runtime *runtime, const struct tool_run *tool, struct scope *scope,
              double timeout, GString *output, GError **error);

#endif
