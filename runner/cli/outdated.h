/* A saved report held against a file whose probes may have changed since it was made. */
#ifndef CALLCOST_CLI_OUTDATED_H
#define CALLCOST_CLI_OUTDATED_H

#include "catalog/config.h"
#include "gate/check.h"

/* Adds a skipped row for each probe of the file that a rule selects and the report lacks. */
void outdated_add_missing(struct report *report, const struct config *config);

/* Makes each finding unknown that rests on a row whose probe the file now gives differently. The
 * rows stay, since the output may replace the saved report. */
void outdated_void_changed(struct check *check, const struct report *report,
                           const struct config *config);

#endif
