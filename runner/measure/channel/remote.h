/* The one remote worker of a run with --remote, and what it tells of its system. */
#ifndef CALLCOST_MEASURE_CHANNEL_REMOTE_H
#define CALLCOST_MEASURE_CHANNEL_REMOTE_H

#include "catalog/native.h"
#include "measure/channel/channel.h"

/* Starts the command. Its channel needs that to have succeeded. */
bool remote_connect(char **argv, double timeout, GError **error);
/* Ends it, if there is one. If the worker was lost, returns what else the line last said, which the
 * caller frees. */
char *remote_disconnect(void);

/* For the catalog. */
const struct remote_worker *remote_worker(void);

#endif
