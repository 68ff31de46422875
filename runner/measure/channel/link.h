/* The line to a remote worker: a command's standard input and output, which may lead to a serial
 * console. Nothing that the line itself says goes into an error after the greeting, since those end
 * up in reports, and it may name hosts and users. */
#ifndef CALLCOST_MEASURE_CHANNEL_LINK_H
#define CALLCOST_MEASURE_CHANNEL_LINK_H

#include "base/error.h"

struct link;

/* Starts the command, and waits for the worker's greeting. It keeps callcost's terminal and
 * standard error, so that it can ask for a password. */
struct link *link_open(char **argv, double timeout, GError **error);

/* Sends a line of the protocol and returns the reply, after any `inside` line; the caller frees it.
 * After one failure, every later request fails at once. */
char *link_ask(struct link *link, const char *command, double timeout, GError **error);

/* If the worker was lost, the last lines that came beside the replies; or NULL. The caller frees
 * them. */
char *link_last_output(const struct link *link);

/* Dismisses the worker, and ends the command with all that it started. Accepts NULL. */
void link_close(struct link *link);

#endif
