/* A lambda captures only local variables, and a setup's are not local. */
#ifndef CALLCOST_GUESTS_C_COMPILE_C_LAMBDAS_H
#define CALLCOST_GUESTS_C_COMPILE_C_LAMBDAS_H

#include "guests/c/compile/c_items.h"

/* The token after a lambda that starts here; else NULL. */
const struct token *lambda_end(const struct token *at);

/* The same, for one that captures something. */
const struct token *capturing_lambda_end(const struct token *at);

/* Declares a local reference to each of the `variables` that such a lambda among the tokens names.
 * `declared` has the names that need none, and gains these. */
void declare_captured(GString *out, const struct token *first, const struct token *end,
                      GHashTable *variables, GHashTable *declared);

#endif
