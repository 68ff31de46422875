/* One rule held against one result. */
#ifndef CALLCOST_GATE_FINDING_H
#define CALLCOST_GATE_FINDING_H

#include "gate/check.h"
#include "gate/rule.h"

/* A result that others have their ratio to has a ratio of 1. It is spared a rule that also selects
 * one of those others, which is then what the rule is about. */
enum standing { NO_REFERENCE, JUDGED_REFERENCE, SPARED_REFERENCE };

struct finding *finding_new(const struct rule *rule, const struct report *report,
                            const struct result *result, enum standing standing);
void finding_free(void *finding);

/* struct site *: those of a call that break its rule, the largest first. The caller frees the
 * array.
 */
GPtrArray *finding_sites(const struct finding *finding);
/* The same for a command, which has too many to read: struct site_group *, the likeliest cause
 * first.
 */
GPtrArray *finding_lines(const struct finding *finding);

#endif
