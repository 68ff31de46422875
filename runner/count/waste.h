/* Findings: what a command could avoid, where it adds up, at one line, to enough to be worth
 * mending. */
#ifndef CALLCOST_COUNT_WASTE_H
#define CALLCOST_COUNT_WASTE_H

#include "count/sites.h"

enum {
    LEAST_AVOIDABLE = 50,
    LEAST_REPEATS = 9, /* of one path, to be "again and again" */
    MOST_FINDINGS = 50,
};

/* struct waste *, the largest first, of resolved sites that have just been merged. */
GPtrArray *waste_of(const GPtrArray *sites, const struct resolver *resolver);

#endif
