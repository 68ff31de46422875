/* Measures the probes that are whole commands, each together with its twins. */
#ifndef CALLCOST_MEASURE_COMMAND_PROBES_H
#define CALLCOST_MEASURE_COMMAND_PROBES_H

#include "measure/command.h"
#include "measure/measure.h"

/* Those among a run's probes, whose faults go into their rows. `how` is completed from the run's
 * plan. Returns the probes that are calls. */
GPtrArray *measure_command_probes(const struct plan *plan, struct command_plan how,
                                  const GPtrArray *probes, struct report *report);

#endif
