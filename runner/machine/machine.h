/* Describes the machine. */
#ifndef CALLCOST_MACHINE_MACHINE_H
#define CALLCOST_MACHINE_MACHINE_H

#include "identity.h"
#include "machine/sysfile.h"

#include <jansson.h>

/* A report's `machine`, as seen from `cpu` (or from any CPU when that is negative). What can't be
 * read is null. It names no host and no user. docs/machine.md lists the keys. A new reference. */
json_t *machine_describe(int cpu);
/* The same of another system, from what a worker there can tell, and nothing of this one. */
json_t *machine_describe_remote(const struct identity *identity, const GArray *allowed, int cpu,
                                const struct sysfile_source *files);

/* How long the CPU quota of this process's cgroups has held it back so remote. NAN when unknown. */
double machine_throttled_ns(void);

#endif
