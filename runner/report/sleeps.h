/* A command's sleeps: the waits under a line of the user's that only time can end, whichever way
 * its runtime makes them. They are sites with only the frames of the user and of packages. */
#ifndef CALLCOST_REPORT_SLEEPS_H
#define CALLCOST_REPORT_SLEEPS_H

#include "report/site.h"

/* What such sites have for a system call. The second has no stack: see UNPLACED_SLEEPS. */
#define SLEEP_SITE "sleep"
#define UNPLACED_SITE "timer"

enum sleep_count {
    SLEEPS,
    /* A place is a line with the lines that led to it. How often a loop sleeps that polls or keeps
     * a beat is up to the machine, but not in how many places a program does. */
    SLEEP_PLACES,
    OWN_SLEEP_PLACES, /* where no package is between the user's line and the sleep */
    UNPLACED_SLEEPS,  /* waits for a timer, anyone's, where no breakpoint could see the sleeps */
    SLEEP_COUNTS
};

#define UNPLACED_REASON                                                                            \
    "it waited for timers, and without breakpoints its sleeps can't be told from the runtime's"

/* Its key in JSON, and its name in rules and changes. */
const char *sleep_count_name(enum sleep_count which);
/* NAN for NULL. */
double sleeps_count(const GPtrArray *sleeps, enum sleep_count which);

#endif
