/* Rules on `repeatable`, for which a command runs again until they hold or are surely broken. */
#ifndef CALLCOST_GATE_REPEATABLE_H
#define CALLCOST_GATE_REPEATABLE_H

#include "gate/rule.h"

/* In `repeatable.other`: all the system calls that no other rule about the row names. */
#define OTHER_NAMES "other"
/* In `repeatable.timeouts`: the waits of any name that ran out. See struct timeouts. */
#define TIMEOUTS "timeouts"

bool rule_reads_runs(const struct rule *rule);
bool rule_is_about_others(const struct rule *rule);
bool rule_is_about_timeouts(const struct rule *rule);
/* `repeatable.sleeps` or `repeatable.sleep_places` */
bool rule_is_about_sleeps(const struct rule *rule);
/* The interned names of the rules (struct rule *) that are about the row. */
GHashTable *names_with_rules(const GPtrArray *rules, const struct result *result);
/* The row's repeatable system calls that the rule counts. Clear it afterwards. `named` is needed
 * only for a rule about others. Timeouts and sleeps that the report doesn't tell are NAN. */
struct tally repeatable_under(const struct rule *rule, const struct result *result,
                              GHashTable *named);
/* Of a rule that the row misses: whether its runs so far show that no other run would keep it. */
bool repeatable_miss_is_sure(const struct rule *rule, const struct result *result,
                             GHashTable *named);

/* Whether any of them is on `repeatable`. Accepts NULL. */
bool rules_read_runs(const GPtrArray *rules);
/* Whether another run of the command could change the outcome of one of the rules. */
bool rules_want_runs(const GPtrArray *rules, const struct result *result);

#endif
