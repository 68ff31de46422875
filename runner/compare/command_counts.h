/* How a command's counts moved from one row to another. Rows that ran in turns are judged by what
 * their runs show, and others by what can be steady. */
#ifndef CALLCOST_COMPARE_COMMAND_COUNTS_H
#define CALLCOST_COMPARE_COMMAND_COUNTS_H

#include "report/metric.h"
#include "report/runs.h"

/* A later one outranks an earlier one. */
enum certainty {
    MOVED_BY_NOISE, /* scheduling, memory or the clock may have done it */
    MOVED_UNTOLD,   /* every run differs, but by less than the count varies, or in too few runs */
    MOVED_SURELY,
};

struct movement {
    const char *name;      /* interned; NULL for the sum */
    const char *of_sleeps; /* or the name of a count of sleeps, which is no metric's */
    enum metric_index metric;
    struct range before, after;
    int order; /* as in struct count_change */
    enum certainty certainty;
    bool wants_runs;      /* more of them could change that */
    char *note;           /* or NULL */
    GPtrArray *functions; /* struct run_line *: a line of each of the user's functions that rose */
};

/* struct movement, for the sum, by name, and for sleeps. Both rows were counted. */
GArray *movements_between(const struct result *before, const struct result *after);
/* Whether the site is in a function that rose. */
bool movement_is_at(const struct movement *movement, const struct site *site);

/* Whether it takes another run of both to tell which of their counts differ. */
bool movements_want_runs(const struct result *before, const struct result *after);

#endif
