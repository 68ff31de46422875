/* What the built-in probes of a topic need of this machine, whatever their language. */
#ifndef CALLCOST_CATALOG_NEEDS_H
#define CALLCOST_CATALOG_NEEDS_H

#include "catalog/probe.h"

/* Provides it, or makes the probe skipped with the cause. `env` is what workers get on top of the
 * runner's environment. Sample files last until the runner ends. */
void needs_provide(struct probe *probe, char **env);

#endif
