/* Kinds of CPU: the performance and efficiency cores of a hybrid processor. */
#ifndef CALLCOST_MACHINE_KINDS_H
#define CALLCOST_MACHINE_KINDS_H

#include "base/error.h"

struct cpu_kind {
    GArray *cpus;     /* int */
    GArray *by_speed; /* the same CPUs, with those of the highest top frequency last */
    char *name;       /* such as "IntelAtom", or NULL */
    double max_mhz;   /* the highest of its CPUs, or NAN */
    bool ranked;      /* its place in the list says how fast it is */
};

/* struct cpu_kind *, the fastest first where they are ranked, and else by their CPUs' numbers;
 * empty when the machine doesn't tell. HWLOC_XMLFILE names a topology to use in place of the
 * machine's; one that can't be read is the only error. The list is read once and kept. */
const GPtrArray *kinds_read(GError **error);

/* For tests: has the next kinds_read() look again. */
void kinds_forget(void);

#endif
