/* The findings of a call, for --explain. */
#ifndef CALLCOST_MEASURE_WATCH_FINDINGS_H
#define CALLCOST_MEASURE_WATCH_FINDINGS_H

#include "count/sites.h"
#include "count/summary.h"
#include "measure/watch/watcher.h"

/* Watches some more calls in a row, after the watch that gave those sites. Returns struct waste *,
 * which point into them; or NULL where the calls could not be watched. */
GPtrArray *watch_for_findings(struct watcher *watcher, const struct watch *watch,
                              const GPtrArray *sites, const struct resolver *resolver);

#endif
