/* How long a watch goes on. It is told in calls, and in the time that they would take on an idle
 * machine, so that a busy one sees as many. */
#ifndef CALLCOST_COUNT_EFFORT_H
#define CALLCOST_COUNT_EFFORT_H

#include <glib.h>
#include <stdbool.h>

struct watch_effort {
    double busy_calls;  /* to watch when every call makes a system call */
    double quiet_calls; /* and otherwise */
    double occasions;   /* to see of each rare system call */
    double least_calls; /* with fewer, the watch was cut short */
    double pause_ns;    /* the longest period of a timer that is waited for */
    bool awaits_rare;   /* it goes on beyond its budget for more of a rare system call */
};

extern const struct watch_effort builtin_watch, buffered_watch, builtin_vdso_watch, users_watch,
    users_vdso_watch;

/* The calls of the next window, or 0 at the end. `rates` (struct rate) are those of the `calls` so
 * far, which took `spent_ns`. */
double effort_next_calls(const struct watch_effort *effort, const GArray *rates, double calls,
                         double spent_ns);

bool effort_was_cut_short(const struct watch_effort *effort, const GArray *rates, double calls);

/* For a watch that has what it must have; one that lacks it may take longer. */
#define WATCH_BUDGET_NS 4e8
#define LONGEST_WATCH_NS 2.4e9

#endif
