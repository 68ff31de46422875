/* Tells the system calls that time drives: they come after a pause, and not without one. */
#ifndef CALLCOST_MEASURE_WATCH_TIMED_H
#define CALLCOST_MEASURE_WATCH_TIMED_H

#include "count/summary.h"
#include "measure/watch/watcher.h"

/* Adds their names to a watch that began after a pause. */
bool find_timed(struct watcher *watcher, struct watch *watch);

#endif
