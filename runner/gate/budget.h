/* Rules for a command, from a few runs of it. */
#ifndef CALLCOST_GATE_BUDGET_H
#define CALLCOST_GATE_BUDGET_H

#include "report/report.h"

enum { RUNS_FOR_A_BUDGET = 5 };

/* char *: rules that all the runs of the counted row keep, some with a YAML comment after them. */
GPtrArray *budget_rules(const struct result *result);

#endif
