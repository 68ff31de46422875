/* What a library's loop calls around each call, when something else runs before it. */
#ifndef CALLCOST_WORKER_BRACKET_H
#define CALLCOST_WORKER_BRACKET_H

#include "worker/line.h"
#include "worker/slot.h"

/* For a slot without a bracket, these only make the calls. */

/* Sums the time within the calls, which the next function sends as the line `inside`. */
void bracket_time(const struct slot *slot, uint64_t calls);
void bracket_send_time(const struct slot *slot, void (*send)(const struct line *line));

/* Sends `resume` before each call, and `pause` after it. */
void bracket_count(const struct slot *slot, uint64_t calls, void (*send)(const struct line *line));

#endif
