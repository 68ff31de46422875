/* Tells what `before` hands to other threads and children from what the call does: at each marker,
 * the calling thread is held until they all sleep. */
#ifndef CALLCOST_MEASURE_WATCH_HANDOVER_H
#define CALLCOST_MEASURE_WATCH_HANDOVER_H

#include "measure/watch/watcher.h"

/* Takes each event once it is booked. `was` is the phase before it. */
void handover_follow(struct watcher *watcher, const struct event *event, enum marker_phase was);

#endif
