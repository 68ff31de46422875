/* Where the system calls that break a rule come from. */
#ifndef CALLCOST_GATE_CULPRITS_H
#define CALLCOST_GATE_CULPRITS_H

#include "gate/check.h"

/* struct site *: those of a call, the largest first. The caller frees the array. */
GPtrArray *finding_sites(const struct finding *finding);
/* Of a command, which has too many to read: struct site_group *, the likeliest cause first. */
GPtrArray *finding_lines(const struct finding *finding);

#endif
