/* Counts of system calls: when two are the same, and how they read. */
#ifndef CALLCOST_REPORT_COUNTS_H
#define CALLCOST_REPORT_COUNTS_H

#include "report/report.h"

bool count_is_whole(double count);

/* Below, at or above 0 as `a` is less than, the same as or more than `b`. A whole count compares
 * exactly. Two fractions are the same within 5%, or within one event in `calls` watched calls. */
int count_compare(double a, double b, double calls);

/* Whether chance alone could part two counts, where either result's are `irregular`. */
bool count_within_chance(double a, double b, const struct result *one, const struct result *other);

/* Whether the result's count kept moving while it was watched. */
bool count_is_unsteady(const struct result *result);

/* The same of one name's count, or with NULL of the total. A whole one stands firm where another
 * name explains the movement: one with a fraction, or a scheduler's. */
bool count_may_move(const struct result *result, const char *name, double count);

/* "2 read, 1 getpid", the most frequent first, and "and 3 more" after eight names. Empty without
 * entries. `calls` were watched. The caller frees it. */
char *counts_text(const struct tally *counts, double calls);

/* A name's amount in each of two tallies. */
struct count_pair {
    const char *name;
    double before, after;
};

/* struct count_pair, for every name of either tally. The caller frees the array. */
GArray *counts_pair_up(const struct tally *before, const struct tally *after);

#endif
