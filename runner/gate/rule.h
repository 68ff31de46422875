/* Rules, such as `syscalls.getpid == 1`: FIELD OP VALUE. */
#ifndef CALLCOST_GATE_RULE_H
#define CALLCOST_GATE_RULE_H

#include "base/error.h"
#include "report/metric.h"

enum field {
    FIELD_PATH,
    FIELD_CACHED,
    FIELD_STALE,
    FIELD_RATIO,
    FIELD_NS,
    FIELD_METRIC,
};

/* An operator is the set of relations that satisfy it: <= is BELOW | EQUAL. */
enum relation { BELOW = 1 << 0, EQUAL = 1 << 1, ABOVE = 1 << 2 };

struct rule {
    char *text;
    enum field field;
    const struct metric *metric; /* of FIELD_METRIC */
    char *name;                  /* the system call of METRIC.NAME, or NULL */
    unsigned relations;
    double value; /* a number, an enum path or an enum truth */

    /* Set by the caller and owned by the rule: either a pattern with its place, or a set of ids. */
    char *pattern, *file;
    unsigned line;
    GHashTable *ids;
};

/* Errors quote the rule and name the cause. */
struct rule *rule_parse(const char *text, GError **error);
void rule_free(void *rule);

/* Whether the rule allows a value that stands in any of these relations to its own. */
bool rule_allows(const struct rule *rule, unsigned relations);

bool rule_allows_value(const struct rule *rule, double value);
/* Rules are about the project as it is, so never about a row under a condition. */
bool rule_is_about(const struct rule *rule, const struct result *result);

/* Whether any of these rules reads what only --detail measures. */
bool rules_need_detail(const GPtrArray *rules);
/* Those of METRIC_ACCOUNTS that they read, if that is all that they read of the detail; or 0. */
unsigned rules_need_only_accounts(const GPtrArray *rules);

/* Whether any of them reads a count of system calls, or what follows from one. */
bool rules_read_counts(const GPtrArray *rules);

/* Puts the rule's place, "FILE:LINE: " or "--expect: ", before an error. Returns false. */
bool rule_blame(const struct rule *rule, GError **error);

#endif
