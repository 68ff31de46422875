/* Where a worker is in a `count` command, told from its replies on their way into the kernel. */
#ifndef CALLCOST_COUNT_MARKERS_H
#define CALLCOST_COUNT_MARKERS_H

#include "trace/event.h"

struct markers {
    /* While it is PREPARING, it runs `before`, or clears up after a call. */
    enum marker_phase { BEFORE_BEGIN, PREPARING, CALLING, FINISHING, FINISHED } phase;
    uint64_t fd;
    bool has_before; /* so each call has markers of its own */
    double calls;    /* that had both of those */
};

/* Takes an entry of the calling thread. Returns whether it is a marker. */
bool markers_follow(struct markers *markers, const struct event *entry);

#endif
