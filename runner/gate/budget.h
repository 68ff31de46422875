/* Rules for a command, from a few runs of it. */
#ifndef CALLCOST_GATE_BUDGET_H
#define CALLCOST_GATE_BUDGET_H

#include <glib.h>
#include <stdbool.h>

/* Appends the items of a YAML list of rules, which all the runs keep. `runs` holds the command's
 * counted rows (struct result *), in the order that they ran. Returns false, and appends nothing,
 * where they have no steady count. */
bool budget_append(GString *out, const GPtrArray *runs);

#endif
