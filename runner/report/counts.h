/* Counts of system calls: when two are the same, and how they read. */
#ifndef CALLCOST_REPORT_COUNTS_H
#define CALLCOST_REPORT_COUNTS_H

#include "report/report.h"

/* Generous, since one draw may make several system calls. */
enum { CHANCE_DEVIATIONS = 5 };

/* Events per call, with all that is known of how another run could differ. */
struct count {
    double value;
    double calls; /* that were watched; NAN for a number that was given */
    enum variation variation;
    double most; /* that its races were seen to make of it; without any, the value */
};

struct count count_exactly(double value);
bool count_is_whole(double value);
bool count_is_unsteady(struct count count);

struct count_change {
    int order; /* below, at or above 0 as the second is less than, the same as or more than the
                  first */
    enum {
        CHANGE_IS_REAL,
        CHANGE_WITHIN_CHANCE,
        CHANGE_WITHIN_MOVEMENT, /* an unsteady count's, and less than a whole call beyond it */
    } kind;
};

/* Whole counts compare exactly. Two fractions are the same within 5%, or within one event of the
 * shorter watch. */
struct count_change count_compare(struct count before, struct count after);

/* Whether it lacks so few events of that whole number for each call that chance explains them. */
bool count_falls_short_by_chance(struct count count, double whole);

/* "2 read, 1 getpid", the most frequent first, and "and 3 more" after eight names. Empty without
 * entries. `calls` were watched. The caller frees it. */
char *counts_text(const struct tally *counts, double calls);

/* What the total has beyond the call's own, of that name or with NULL of any. Clear it afterwards.
 */
struct tally counts_elsewhere(const struct syscalls *syscalls, const char *name);

/* A name's amount in each of two tallies. */
struct count_pair {
    const char *name;
    double before, after;
};

/* struct count_pair, for every name of either tally. The caller frees the array. */
GArray *counts_pair_up(const struct tally *before, const struct tally *after);

/* How many calls lie between two of the rarest of these system calls; 0 if none is rare. */
double count_longest_period(const struct tally *per_call);

#endif
