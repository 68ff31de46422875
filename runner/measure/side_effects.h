/* What tracing can't leave alone or can't see, as far as a command's own events show it. */
#ifndef CALLCOST_MEASURE_SIDE_EFFECTS_H
#define CALLCOST_MEASURE_SIDE_EFFECTS_H

#include "report/report.h"
#include "trace/event.h"

/* Adds a warning, once for each kind, if the event is a sign of one. */
void side_effects_look(const struct event *event, GPtrArray *warnings);

/* For a command whose descendants ran on after it. */
void side_effects_of_survivors(GPtrArray *warnings);

#endif
