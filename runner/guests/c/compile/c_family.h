/* What C and C++ have in common on the way from text to source. */
#ifndef CALLCOST_GUESTS_C_COMPILE_C_FAMILY_H
#define CALLCOST_GUESTS_C_COMPILE_C_FAMILY_H

#include "compile/forms.h"

#define C_ERROR_START ": (fatal )?error: |undefined reference|ld: cannot find"
#define C_NOISE                                                                                    \
    ": warning: |^In file included|^collect2|errors? generated|compilation terminated"             \
    "|ld: .*in function|linker command failed"

/* Arguments of the compiler. */
#define C_FOR_LIBRARY "-fPIC", "-fvisibility=hidden", "-pthread"
#define C_FOR_LOOPS "-fno-plt", "-falign-functions=64", "-falign-loops=64"
#define C_PROJECT_HEADERS "-iquote", "$project", "-idirafter", "$project", "${CPPFLAGS|words}"
#define C_PROJECT_LIBRARIES                                                                        \
    "-Wl,-z,defs", "${LDFLAGS|words}", "-L", "$project", "-Xlinker", "-rpath", "-Xlinker",         \
        "$project", "${LDLIBS|words}", "-lm", "-ldl"

/* Errors in the arranged setup name the lines of the setup as it was typed. */
#define C_ARRANGED "#line 1 \"${build|json}/callcost_setup$unit.txt\"$arranged"

/* Adds these names to a unit's scope, and to those of its loops:
 *   arranged      the setup as c_setup_arrange() gives it
 *   misread       a condition for #if: C would take one of its statements for a declaration
 *   unbalanced    1 where a bracket has no partner; `arranged` is then an #error
 *   claim_params  directives that let a parameter hide a library's function
 *   keep_setup, keep_before, keep_call  hide the values of that text's variables from the compiler
 *   keep_value    in C++, what keeps a call's last expression
 *   returned      in C++, the type that the call's function returns
 *   captured      local references to those of the setup's variables that a lambda captures */
void c_family_describe(const struct unit *unit, bool is_cpp, struct scope *scope);

/* Drops the comments at the end of each call and `before`, so that a semicolon there is found. */
void c_family_trim_calls(struct unit *unit);

/* Includes all usual headers, which is slow. False when the unit has them already. */
bool c_family_add_library(const struct forms *forms, struct unit *unit);

#endif
