/* Whether a system call waits for work, as far as the call itself tells. Its stack may know better:
 * see recognition.h. */
#ifndef CALLCOST_COUNT_IDLE_H
#define CALLCOST_COUNT_IDLE_H

#include "count/window.h"
#include "trace/event.h"

/* `paths` are the entry's, or NULL where none are read. */
bool call_awaits_work(const struct event *entry, const struct pending_call *call,
                      const GPtrArray *paths);

/* Whether nothing but its timeout has ended a wait for descriptors or a thread. */
bool event_timed_out(const struct event *result);

#endif
