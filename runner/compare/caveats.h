/* What weakens a comparison. */
#ifndef CALLCOST_COMPARE_CAVEATS_H
#define CALLCOST_COMPARE_CAVEATS_H

#include "compare/compare.h"

/* Fills comparison->warnings, after all its other lists. `pairs` holds the struct row_pair of each
 * probe that both reports measured. */
void caveats_add(struct comparison *comparison, const GArray *pairs);

#endif
