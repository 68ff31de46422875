/* Rules held against a report. */
#ifndef CALLCOST_GATE_CHECK_H
#define CALLCOST_GATE_CHECK_H

#include "base/error.h"
#include "report/report.h"

enum outcome {
    OUTCOME_PASSED,
    OUTCOME_UNSTEADY, /* missed by a count that varies too much to tell whether it is broken */
    OUTCOME_FAILED,
    OUTCOME_UNKNOWN, /* the value was not observed, which never passes */
    OUTCOMES
};

/* One rule held against one result. */
struct finding {
    char *pattern; /* NULL for a rule of --expect */
    char *rule;    /* "syscalls == 0" */
    char *file;    /* NULL, and line 0, for a rule of --expect */
    unsigned line;
    const struct result *result;
    char *probe; /* the result's id, with " on CPU 2" where the report has several CPUs */
    enum outcome outcome;
    char *observed; /* "1", "1/4096", "vdso", "true", "1.04"; NULL when unknown */
    double value;   /* the same where it is a number, otherwise NAN */
    /* What stands behind the value, or NULL: "1 getpid", "none in 65536 calls", "1.03 .. 1.05",
     * "after fork". For an unknown value, why it is. */
    char *detail;
    const struct tally *names; /* the system calls behind a count or a path, or NULL */
    /* Of a command: from each interned name that has rules, to whether it keeps a budget. */
    GHashTable *within_budget;
};

/* It points into the report, which must outlive it. */
struct check {
    GPtrArray *findings; /* struct finding *, in the order of the rules */
    unsigned totals[OUTCOMES];
};

/* `rules` holds struct rule *. Fails, with the rule's line, where a pattern selects nothing or the
 * findings would be too many. */
bool check_can_judge(const struct report *report, const GPtrArray *rules, GError **error);
struct check *check_report(const struct report *report, const GPtrArray *rules);
/* Sets `within_budget`, once the check has all its findings. */
void check_relate_findings(struct check *check);
/* EXIT_FAULT when a value is unknown, else EXIT_GATE when a rule failed, else EXIT_FAULT when one
 * can't be told. Both accept NULL. */
enum exit_status check_status(const struct check *check);
void check_free(struct check *check);

/* "passed", "unsteady", "failed" or "unknown". */
const char *outcome_name(enum outcome outcome);

#endif
