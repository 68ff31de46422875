/* Processes that left their worker's process group, and so survived its end. */
#ifndef CALLCOST_BASE_DESCENDANTS_H
#define CALLCOST_BASE_DESCENDANTS_H

#include <glib.h>
#include <sys/types.h>

/* Of any process (pid_t), without `spared` and those below that. Only on Linux. */
GArray *descendants_of(pid_t root, pid_t spared);

/* Has orphaned descendants become children of the runner, where the system can. */
void descendants_adopt(void);

/* Kills every child that came since descendants_adopt(). Call it when none is wanted any more. */
void descendants_kill(void);

/* Likewise, but only those that were started with that variable. */
void descendants_kill_with(const char *variable);

/* In a new child: die when the runner does. */
void descendants_bind_to_parent(void);

#endif
