/* What the reader makes up for in a report of an earlier release. */
#ifndef CALLCOST_REPORT_JSON_OLDER_H
#define CALLCOST_REPORT_JSON_OLDER_H

#include "report/report.h"

/* For a part that has a text in `unknown`, and no code. */
enum why older_why(const char *part, const char *text);

/* A row from before `varies` has only a warning for all its counts. That was about the fractions,
 * and about the system calls by which threads wait for each other. */
void older_variations(struct result *result);

/* Renames each syscall_N that has a name by now, so that rules and later reports find it. */
void older_name_syscalls(json_t *report);

#endif
