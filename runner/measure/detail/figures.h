/* What the parts of --detail share. */
#ifndef CALLCOST_MEASURE_DETAIL_FIGURES_H
#define CALLCOST_MEASURE_DETAIL_FIGURES_H

#include "measure/detail/passes.h"
#include "measure/stages.h"

/* A fresh worker that has settled the call; or NULL. Give it a stand-in, so that a failure costs
 * the row only a figure. */
struct worker *open_warm(const struct run *run, struct job *stand_in, bool counting);
/* Sets a figure of the result's detail, or with NAN says why it is unknown. */
void detail_record(struct result *result, const char *name, double value, enum why why,
                   const char *detail);
/* Sets the figures of one of METRIC_ACCOUNTS, in the order of the metrics. NAN is unknown. */
void detail_record_account(struct result *result, unsigned account, const struct accounted *found,
                           const char *why_unknown);
/* Whether the detail is to have that account's figures. */
bool detail_wants(const struct plan *plan, unsigned account);

#endif
