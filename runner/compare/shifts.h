/* Which lines of a command gained or lost time between two runs. */
#ifndef CALLCOST_COMPARE_SHIFTS_H
#define CALLCOST_COMPARE_SHIFTS_H

#include "compare/compare.h"

/* One system call of one line. Its times leave out idle waits. */
struct shift {
    GPtrArray *sites; /* struct site *: the later run's, unless the line is gone */
    double before_ns, after_ns;
};

/* Of a command whose two runs both have times. */
struct shifts {
    const struct row_pair *pair;
    GArray *lines; /* struct shift: all that changed, the largest change first */
};

/* NULL for any other pair. */
struct shifts *shifts_between(const struct row_pair *pair);
void shifts_free(void *shifts);

#endif
