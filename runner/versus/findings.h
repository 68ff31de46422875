/* The gate of `check --versus`, as findings beside those of the rules. */
#ifndef CALLCOST_VERSUS_FINDINGS_H
#define CALLCOST_VERSUS_FINDINGS_H

#include "gate/check.h"

/* No count may rise against a revision. With a percentage that isn't NAN, no time may be slower by
 * more than that, against a revision or under any other condition. */
void versus_add_findings(struct check *check, const struct report *report, double max_slowdown);

#endif
