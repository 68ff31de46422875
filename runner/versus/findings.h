/* The gate of `check --versus`, as findings beside those of the rules. */
#ifndef CALLCOST_VERSUS_FINDINGS_H
#define CALLCOST_VERSUS_FINDINGS_H

#include "gate/check.h"

/* No count may rise against a revision. With a percentage that isn't NAN, no time may be slower by
 * more than that, against a revision or under any other condition. */
void versus_add_findings(struct check *check, const struct report *report, double max_slowdown);

/* Whether it takes further runs of a command and of its twins to judge the rules, which may be
 * NULL, or to tell which of their counts differ. */
bool verdict_wants_runs(const struct report *report, const struct result *plain,
                        const GPtrArray *rules);

#endif
