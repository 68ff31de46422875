/* Where a worker is in a `count` command, told from its replies on their way into the kernel. */
#ifndef CALLCOST_COUNT_MARKERS_H
#define CALLCOST_COUNT_MARKERS_H

#include "trace/event.h"

struct markers {
    enum { BEFORE_BEGIN, CALLING, FINISHING, FINISHED } phase;
    uint64_t fd;
};

/* Takes an entry of the calling thread. Returns whether it is a marker. */
bool markers_follow(struct markers *markers, const struct event *entry);

#endif
