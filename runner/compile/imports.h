/* A unit's imports: those that its text calls for, and those that a compiler's errors do. */
#ifndef CALLCOST_COMPILE_IMPORTS_H
#define CALLCOST_COMPILE_IMPORTS_H

#include "compile/generator.h"

/* Sets its `imports`, and moves the user's own from its setup into `hoisted`. */
void unit_find_imports(struct unit *unit, const struct imports *imports);

/* Silences the imports that a compiler's output calls unused. False when there was none. */
bool units_silence_unused(const struct runtime *runtime, GPtrArray *units, const char *output);

/* Adds the imports that a compiler's output asks for, by a pattern that may be NULL. False when
 * none of them is new. */
bool units_add_missing(const struct runtime *runtime, const GRegex *missing, GPtrArray *units,
                       const char *output);

/* Adds the fallback of imports where a compiler's output calls for it. False when it was there. */
bool units_add_fallback(const struct runtime *runtime, GPtrArray *units, const char *output);

#endif
