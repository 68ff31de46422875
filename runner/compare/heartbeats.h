/* What a server does on each turn of its loop, such as a heartbeat. Timers and the pace of its
 * clients decide how many turns it takes, which one run of each can't show. */
#ifndef CALLCOST_COMPARE_HEARTBEATS_H
#define CALLCOST_COMPARE_HEARTBEATS_H

#include "report/runs.h"

/* `runs` has the row as its only run. Takes out of its steady counts the system calls that a
 * package made in the turns that it took beyond those of the other row. */
void heartbeats_discount(struct runs *runs, const struct result *row, const struct result *other);

#endif
