/* What the kinds have seen, summed by site and file; and the findings that come of it. */
#ifndef CALLCOST_FINDINGS_CLUES_H
#define CALLCOST_FINDINGS_CLUES_H

#include "count/sites.h"
#include "findings/kind.h"

struct clue {
    const struct kind *kind;
    const struct raw_site *site;
    const struct file *file; /* or NULL */
    struct saving saving;
};

/* `clues` holds struct clue *. See finder_conclude(). */
GPtrArray *wastes_of_clues(const GPtrArray *clues, const struct window *window,
                           const GPtrArray *resolved, const struct resolver *resolver,
                           double entry_ns);

#endif
