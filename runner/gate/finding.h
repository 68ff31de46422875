/* One rule held against one result. */
#ifndef CALLCOST_GATE_FINDING_H
#define CALLCOST_GATE_FINDING_H

#include "gate/check.h"
#include "gate/rule.h"

/* A result that others have their ratio to has a ratio of 1. It is spared a rule that also selects
 * one of those others, which is then what the rule is about. */
enum standing { NO_REFERENCE, JUDGED_REFERENCE, SPARED_REFERENCE };

/* `rules` are all of them. */
struct finding *finding_new(const struct rule *rule, const GPtrArray *rules,
                            const struct report *report, const struct result *result,
                            enum standing standing);
void finding_free(void *finding);

#endif
