/* Findings: what a command could avoid, where it adds up, at one line, to enough to be worth
 * mending. */
#ifndef CALLCOST_COUNT_WASTE_H
#define CALLCOST_COUNT_WASTE_H

#include "count/places.h"

enum {
    LEAST_AVOIDABLE = 50,
    LEAST_REPEATS = 9, /* of one path, to be "again and again" */
    MOST_FINDINGS = 50,
};

/* struct waste *, the largest first, of places that have just been made into sites. */
GPtrArray *waste_of(const GPtrArray *places, const struct aftermath *aftermath);

#endif
