/* A command's places as the counts and sites of a result. */
#ifndef CALLCOST_COUNT_COMMAND_SITES_H
#define CALLCOST_COUNT_COMMAND_SITES_H

#include "count/places.h"

/* Fills in the counts and the sites. The largest `whole` sites keep their stacks, the next `brief`
 * are abridged, and the rest are summed under an empty stack. */
void places_into_result(const GPtrArray *places, const struct aftermath *aftermath, unsigned whole,
                        unsigned brief, struct result *result);

#endif
