/* Counts a command and its twins, and then again for as long as the plan wants to see what varies.
 */
#ifndef CALLCOST_MEASURE_COMMAND_COUNTING_H
#define CALLCOST_MEASURE_COMMAND_COUNTING_H

#include "measure/command_set.h"

/* Where counts are wanted and ptrace is refused, it fails before anything has run. */
bool commands_count(struct command_set *set, struct report *report, GError **error);

#endif
