/* A probe's parameters, and the probe for each of their values. */
#ifndef CALLCOST_CATALOG_SWEEP_H
#define CALLCOST_CATALOG_SWEEP_H

#include "catalog/probe.h"

/* Appends a copy of the source for each combination of values, the last parameter changing fastest.
 * Each of the `lists`, which may be NULL, is NAME=1,64,4096. It is an error if `probes` would then
 * hold more than the limit. */
bool sweep_expand(const struct probe *source, char *const *lists, GPtrArray *probes,
                  GError **error);

/* It is an error if no text of the probes, from the one at `first` on, names one of their
 * parameters. They must all have the same ones. */
bool sweep_check_used(const GPtrArray *probes, guint first, GError **error);

#endif
