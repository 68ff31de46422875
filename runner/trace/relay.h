/* While a command runs, callcost stands in for it: signals that are sent to callcost go on to the
 * command, once, and callcost stops when the command's job is stopped. */
#ifndef CALLCOST_TRACE_RELAY_H
#define CALLCOST_TRACE_RELAY_H

#include "base/error.h"

#include <sys/types.h>

struct relay;

/* Holds those signals back from callcost itself. With `hears_children`, SIGCHLD makes the
 * descriptor readable too. */
struct relay *relay_open(bool hears_children, GError **error);
/* Returns relay_asked_to_end(). */
int relay_close(struct relay *relay, pid_t command);
/* In a new child: leaves the relay to the parent. */
void relay_leave(struct relay *relay);

int relay_fd(const struct relay *relay);
/* Takes the signals that came. */
void relay_pass_on(struct relay *relay, pid_t command, bool has_ended);
/* The last signal by which someone other than the command asked callcost to end, or 0. */
int relay_asked_to_end(const struct relay *relay);

/* Where there is no front (front.h): whether a shell waits to hear that the command was stopped by
 * this signal. */
bool relay_should_stop(const struct relay *relay, int number);
/* Returns when callcost is continued. */
void relay_stop(struct relay *relay, int number);

#endif
