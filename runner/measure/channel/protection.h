/* A seccomp filter or a speculation control for a worker. */
#ifndef CALLCOST_MEASURE_CHANNEL_PROTECTION_H
#define CALLCOST_MEASURE_CHANNEL_PROTECTION_H

#include "catalog/condition.h"

#include <sys/types.h>

/* NULL where this machine can have workers with it and without. */
const char *protection_why_not(enum protection protection);

/* NULL, or how it falls short of its name on this machine. The caller frees it. */
char *protection_shortfall(enum protection protection);

/* Between fork and exec. A child that is refused says so and exits. */
void protection_take(enum protection protection);

/* Whether the kernel's account of a running worker's thread shows it to be without. */
bool protection_is_missing(enum protection protection, pid_t pid, pid_t thread);

#endif
