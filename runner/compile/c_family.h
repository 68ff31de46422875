/* What the templates of C and C++ get from reading the user's text. docs/porting.md has the names.
 */
#ifndef CALLCOST_COMPILE_C_FAMILY_H
#define CALLCOST_COMPILE_C_FAMILY_H

#include "compile/generator.h"

/* Adds those names to a unit's scope, and to those of its loops. */
void c_family_describe(const struct unit *unit, struct scope *scope);

#endif
