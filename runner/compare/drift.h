/* Whether a time differs between two runs by more than times drift on their own. */
#ifndef CALLCOST_COMPARE_DRIFT_H
#define CALLCOST_COMPARE_DRIFT_H

#include "report/report.h"

enum { DEFAULT_DRIFT_PERCENT = 50, FEWEST_ROUNDS_TO_TELL = 3 };

enum trend {
    TREND_SAME, /* within drift */
    TREND_SLOWER,
    TREND_FASTER,
    TREND_UNDECIDED, /* too few rounds to tell */
};

/* The larger has to exceed the smaller by `percent`, and by 2 ns. */
enum trend trend_of_figures(double before_ns, double after_ns, double percent);
/* The same of the medians, where also the min..max ranges are disjoint. */
enum trend trend_of_times(const struct timing *before, const struct timing *after, double percent);

/* By how much the CPU itself ran slower in the second report, as a busy sibling thread or a lower
 * clock speed makes it. 1 where that is unknown or slight, or the processors differ. */
double cpu_slowdown_between(const struct report *before, const struct report *after);

/* "same", "slower", "faster" or "undecided". */
const char *trend_name(enum trend trend);

#endif
