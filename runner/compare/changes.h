/* What changed in one probe, other than its times. */
#ifndef CALLCOST_COMPARE_CHANGES_H
#define CALLCOST_COMPARE_CHANGES_H

#include "compare/compare.h"

/* Appends struct change *. */
void changes_find(GPtrArray *changes, const struct row_pair *pair);
void change_free(void *change);

/* Whether both were measured, or are runs of a command that failed alike, as a test suite may,
 * or that were both stopped. */
bool pair_is_comparable(const struct row_pair *pair);

/* Of a comparable pair: what the gate would have judged if the later result still had it, or both
 * had whole counts, as a key of `unknown`; or NULL. */
const char *pair_lost_part(const struct row_pair *pair, const struct comparison *comparison);

#endif
