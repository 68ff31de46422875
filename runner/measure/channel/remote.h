/* The one remote worker of a run with --remote, and what it tells of its system. */
#ifndef CALLCOST_MEASURE_CHANNEL_REMOTE_H
#define CALLCOST_MEASURE_CHANNEL_REMOTE_H

#include "catalog/native.h"
#include "measure/channel/channel.h"

/* Starts the command. All else here needs that to have succeeded. */
bool remote_connect(char **argv, double timeout, GError **error);
/* Ends it, if there is one. If the worker was lost, returns what else the line last said, which the
 * caller frees. */
char *remote_disconnect(void);

/* For the catalog. */
const struct remote_worker *remote_worker(void);

/* A report's `machine`. A new reference. */
json_t *remote_machine(int cpu);
/* The remote CPUs that a thread can be pinned to, which may be none. The caller frees the list. */
GArray *remote_usable_cpus(void);
unsigned remote_cpu_count(void);
/* Likewise, those for a value of --cpu, which may be NULL. */
GArray *remote_choose_cpus(const char *request, GError **error);

/* Like measure_yardstick(). */
double remote_yardstick(void);
/* The CPU time of the remote process so far, or NAN. */
double remote_ran_ns(void);

/* All of these channels lead to the same process, in which each probe is set up once. */
channel_opener channel_open_remote;

#endif
