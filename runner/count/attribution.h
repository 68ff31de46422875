/* Which of the booked system calls the call caused: all but the runtime's, and those that also come
 * without the call. */
#ifndef CALLCOST_COUNT_ATTRIBUTION_H
#define CALLCOST_COUNT_ATTRIBUTION_H

#include "count/ledger.h"

/* Each may be NULL. */
struct controls {
    struct window *no_calls;     /* the worker's markers with nothing between them */
    struct window *idle;         /* time passing, long after the last call */
    struct window *before_calls; /* likewise, before the first */
};

/* Sets `caused` in every site of these windows, which are of one watch. */
void attribute(struct window *const *windows, size_t count, const struct controls *controls);

/* Whether this much ticking is explained by that of a control from before any call. */
bool ticked_before(const struct window *idle, const struct window *before_calls);

/* Of a window that has been attributed: when the call last caused anything outside itself, or 0. */
double window_last_elsewhere_ns(const struct window *window);

enum whose whose_of(const struct raw_site *site);

#endif
