/* What changed in one probe, other than its times. */
#ifndef CALLCOST_COMPARE_CHANGES_H
#define CALLCOST_COMPARE_CHANGES_H

#include "compare/compare.h"

/* Appends struct change *. */
void changes_find(GPtrArray *changes, const struct row_pair *pair);
void change_free(void *change);

/* Whether both were measured, or are runs of a command that failed alike, as a test suite may. */
bool pair_is_comparable(const struct row_pair *pair);

#endif
