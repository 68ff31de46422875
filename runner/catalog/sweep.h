/* A probe's parameters, and the probe for each of their values. */
#ifndef CALLCOST_CATALOG_SWEEP_H
#define CALLCOST_CATALOG_SWEEP_H

#include "catalog/probe.h"

/* Appends a copy of the source for each combination of values, the last parameter changing fastest.
 * Each of the `lists`, which may be NULL, is NAME=1,64,4096. It is an error if `probes` would then
 * hold more than the limit. */
bool sweep_expand(const struct probe *source, char *const *lists, GPtrArray *probes,
                  GError **error);

#endif
