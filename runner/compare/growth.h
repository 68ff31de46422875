/* Which sites made a count rise. */
#ifndef CALLCOST_COMPARE_GROWTH_H
#define CALLCOST_COMPARE_GROWTH_H

#include "report/counts.h"
#include "report/figure.h"
#include "report/grouping.h"

/* One system call of one line, in both reports. */
struct growth {
    const struct site *site; /* the one of the later report that grew most */
    double before, after;
    struct figure before_text, after_text;
};

/* struct growth, the largest first. Both arrays hold struct site *, and lines may have moved
 * between them. `evidence` is as for sites_by_line(), and `calls` were watched. */
GArray *growth_between(const GPtrArray *before, const GPtrArray *after, const unsigned *evidence,
                       double calls);

/* Both arrays are from sites_by_line(). From each group that both have, wherever its line has
 * moved, to its other self. */
GHashTable *lines_paired(const GPtrArray *before, const GPtrArray *after);

/* A count as text that is read beside another. */
struct figure figure_beside(struct count count, struct count other);

#endif
