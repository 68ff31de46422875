/* The steps of watching one call: its first time, warm-up, a pause, and ever larger windows. */
#ifndef CALLCOST_MEASURE_WATCH_WATCH_H
#define CALLCOST_MEASURE_WATCH_WATCH_H

#include "count/effort.h"
#include "count/summary.h"
#include "measure/watch/watcher.h"

struct watch_plan {
    const struct watch_effort *effort;
    bool awaits_time;  /* pause even where nothing else could notice that time passes */
    bool pauses_first; /* before any call, which a watch of something that ticks needs */
    bool lists_steps;  /* of the first call, and of one later call that is like the rest */
};

/* Clear `watch` afterwards, whatever the outcome. False with the job still live means that it takes
 * a fresh worker and `pauses_first`. */
bool watch_call(struct watcher *watcher, const struct watch_plan *plan, struct watch *watch);
void watch_clear(struct watch *watch);

/* struct step *: of a call after the watch. Where only some calls make a system call, it is one of
 * those that the user wants to see. */
GPtrArray *watch_later_steps(struct watcher *watcher, struct watch *watch);

#endif
