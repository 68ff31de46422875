/* Times a command and its twins in rounds, without tracing. */
#ifndef CALLCOST_MEASURE_COMMAND_TIMING_H
#define CALLCOST_MEASURE_COMMAND_TIMING_H

#include "measure/command_set.h"

/* Gives each row its time and ratio, or the reason why it has none. */
bool commands_time(struct command_set *set, GError **error);

#endif
