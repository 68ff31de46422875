/* Which CPUs there are to measure on. Lists are GArrays of int that the caller frees. */
#ifndef CALLCOST_MACHINE_CPUS_H
#define CALLCOST_MACHINE_CPUS_H

#include "base/error.h"

#include <sys/types.h>

/* The affinity mask that the program started with. Empty where the system has none. */
GArray *cpus_allowed(void);
/* The same, and empty also where pinning is refused. */
GArray *cpus_usable(void);

/* The CPUs for a value of --cpu: "2", "2,10", "0-3", "kinds" (one of each kind, the fastest
 * first), or NULL for a quiet one of the fastest kind. CPUs outside the mask are refused. */
GArray *cpus_choose(const char *request, GError **error);
/* The same for --calls. The search for busy threads makes more system calls in one run than in
 * another, which would spoil an outside count; this goes by the scheduler's choice instead. */
GArray *cpus_choose_without_search(const char *request, GError **error);

/* A value of --cpu that lists numbers, which must be among the usable ones. */
GArray *cpus_parse(const char *request, const GArray *usable, GError **error);

/* Pins a thread of this process or of a child; 0 is the calling thread. */
bool cpus_pin(pid_t thread, int cpu);
/* Gives a thread the mask that the program started with. Safe between fork and exec. */
bool cpus_unpin(pid_t thread);

#endif
