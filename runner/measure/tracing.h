/* A command's traced run: its events into a ledger, and that into results. */
#ifndef CALLCOST_MEASURE_TRACING_H
#define CALLCOST_MEASURE_TRACING_H

#include "measure/command.h"
#include "trace/launch.h"

/* Sets the launch's listener. Fills the result, and adds those of plan->per to the report. */
bool trace_command(const struct command_plan *plan, struct command_launch launch,
                   struct report *report, struct result *result, struct command_end *end,
                   GError **error);

#endif
