/* Measures the probes that are whole commands, each together with its twins. */
#ifndef CALLCOST_CLI_WHOLE_COMMANDS_H
#define CALLCOST_CLI_WHOLE_COMMANDS_H

#include "catalog/probe.h"
#include "cli/options.h"
#include "measure/command.h"

/* The first probe is the plain one. `how` says all that the probes don't. Fails, and adds nothing,
 * where measure_commands() does. */
bool whole_command_measure(const struct options *options, const struct command_plan *how,
                           const GPtrArray *probes, struct report *report, GError **error);

/* Those of a run, whose faults go into their rows. Returns the probes that are calls. */
GPtrArray *whole_commands_measure(const struct options *options, const GPtrArray *probes,
                                  struct report *report);

#endif
