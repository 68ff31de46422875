/* How often each system call comes in a watch, and how evenly. */
#ifndef CALLCOST_COUNT_RATES_H
#define CALLCOST_COUNT_RATES_H

#include "count/ledger.h"

struct rate {
    const char *name;
    double per_call, most; /* in all, and in the window that had most */
    enum variation variation;
    double whole;     /* what every window had at least, for each call */
    double occasions; /* on which there were more; several in a row are one */
    double first_at;  /* how many calls it took to see the first of those */
    bool is_doubtful; /* some of those may be the runtime's */
};

/* struct rate, of windows that have been attributed: of the call's own system calls, or with
 * `total` of all that it caused. What came in a pause belongs to the calls before it. */
GArray *rates_of(struct window *const *windows, size_t count, bool total);

double windows_calls(struct window *const *windows, size_t count);
/* The call's own system calls of that name, or of every name for NULL. */
double window_own(const struct window *window, const char *name);

#endif
