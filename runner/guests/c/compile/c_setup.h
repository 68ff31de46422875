/* Arranges a C or C++ setup, which is written like the inside of a function, for file scope, where
 * every loop and every thread can use it. The macros that it writes are in guests/c and guests/cpp.
 *
 * An array's length may be a parameter. It may be another variable only in C, and functions can't
 * use such an array. A declaring macro that doesn't look like NAME(a, b); belongs in a header. */
#ifndef CALLCOST_GUESTS_C_COMPILE_C_SETUP_H
#define CALLCOST_GUESTS_C_COMPILE_C_SETUP_H

#include "guests/c/compile/c_items.h"

/* `params` has struct param, or is NULL. #line keeps each token at its own line and column. */
char *c_setup_arrange(const struct items *setup, const GArray *params);

/* Directives after which a name in C is the variable's, where it was a library's function's. */
void c_setup_claim_name(GString *out, const char *name);

#endif
