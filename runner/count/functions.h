/* A row for each function of a command, such as a test, with all that was done below it. */
#ifndef CALLCOST_COUNT_FUNCTIONS_H
#define CALLCOST_COUNT_FUNCTIONS_H

#include "count/sites.h"

enum { MOST_FUNCTIONS = 10000 };

/* Adds them to the report, in the order of their first system calls, for the functions whose name
 * or its last part matches a glob. `whole` is the command's result, and is warned if there are none
 * or too many. */
void functions_into_report(const GPtrArray *sites, const struct resolver *resolver,
                           char *const *globs, struct result *whole, struct report *report);

#endif
