/* A first callcost.yml, from what a report observed. */
#ifndef CALLCOST_GATE_STARTER_H
#define CALLCOST_GATE_STARTER_H

#include "report/report.h"

/* The file's text, whose rules the report passes; NULL when nothing in it can be held to a rule.
 * The caller frees it. */
char *starter_text(const struct report *report);

#endif
