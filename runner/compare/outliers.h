/* The odd ones out in a merge. */
#ifndef CALLCOST_COMPARE_OUTLIERS_H
#define CALLCOST_COMPARE_OUTLIERS_H

#include "compare/merge.h"

/* Fills in all that follows from the results in the row's cells. */
void outliers_mark_row(struct merge_row *row, unsigned columns);
/* Fills in `odd` from the values. */
void outliers_mark_fact(struct merge_fact *fact, unsigned columns);

#endif
