/* Finds a worker among what its wrapper started, and reads what it was started with. */
#ifndef CALLCOST_MEASURE_CHANNEL_WRAPPED_H
#define CALLCOST_MEASURE_CHANNEL_WRAPPED_H

#include <stdbool.h>
#include <sys/types.h>

/* The innermost process from `root` down that runs this program. 0 where there is none, as under an
 * emulator. */
pid_t wrapped_process(pid_t root, const char *program);

/* The thread of the process that knows itself by this id, in whatever pid namespace; or 0. */
pid_t wrapped_thread(pid_t pid, pid_t own_id);

/* Whether the process was seen to start without this NAME=VALUE. More may follow the value. */
bool wrapped_lacks_variable(pid_t pid, const char *assignment);

#endif
