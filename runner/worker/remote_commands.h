/* The commands that only a remote worker needs: a runner beside it would look for itself. */
#ifndef CALLCOST_WORKER_REMOTE_COMMANDS_H
#define CALLCOST_WORKER_REMOTE_COMMANDS_H

#include "worker/line.h"

#include <stdbool.h>

/* Returns whether the command is one of those, and then has its reply in `reply`. `program` is how
 * the worker was started. */
bool remote_commands_serve(const char *command, const char *program, struct line *reply);

#endif
