/* Bookings as the sites of a result. */
#ifndef CALLCOST_COUNT_SITES_H
#define CALLCOST_COUNT_SITES_H

#include "count/ledger.h"

/* Appends a struct source_line for each of the stack's first `depth` frames. */
typedef void stack_describer(const struct stack *stack, size_t depth, GArray *lines,
                             const void *data);

/* struct site *, the largest first, of windows that have been attributed. Past `most` of them, or a
 * few of the runtime's, the rest are summed under an empty stack for each name and owner. */
GPtrArray *sites_of(struct window *const *windows, size_t count, unsigned most,
                    stack_describer *describe, const void *data);

#endif
