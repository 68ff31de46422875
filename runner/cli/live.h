/* The top lines of a joined process as they come, on a terminal's standard error. */
#ifndef CALLCOST_CLI_LIVE_H
#define CALLCOST_CLI_LIVE_H

#include "cli/options.h"
#include "measure/command.h"

/* Does nothing without a terminal. The options must last for as long as the plan is in use. */
void live_prepare(const struct options *options, struct command_plan *plan);

#endif
