/* Takes out of a fresh report what must not be published. */
#ifndef CALLCOST_CLI_HIDING_H
#define CALLCOST_CLI_HIDING_H

#include "report/report.h"

/* Hides home folders, and the values of private variables: those of `env`, and in each row those of
 * its own probe. `probes` holds struct probe *, and may be NULL. */
void hide_in_report(struct report *report, char *const *env, const GPtrArray *probes);

#endif
