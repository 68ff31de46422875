/* The figures per call that a row may have, beside its time. JSON, CSV, rules and comparisons all
 * read this one table. */
#ifndef CALLCOST_REPORT_METRIC_H
#define CALLCOST_REPORT_METRIC_H

#include "report/counts.h"

enum metric_use {
    METRIC_HAS_RULES = 1 << 0,
    METRIC_IS_COMPARED = 1 << 1,
    METRIC_IS_GATED = 1 << 2, /* a rise fails a comparison */
    METRIC_IS_DETAIL = 1 << 3,
    /* The accounts that some of the detail comes from. Each can be read without the rest. */
    METRIC_OF_THREAD = 1 << 4,
    METRIC_OF_HEAP = 1 << 5,
    METRIC_ACCOUNTS = METRIC_OF_THREAD | METRIC_OF_HEAP,
    METRIC_IS_LATER = 1 << 6, /* an early detail lacks it */
    METRIC_OF_RUNS = 1 << 7,  /* further runs of a command may lower it */
};

/* A figure with its parts. `by_name` and `varies` may be NULL. */
struct reading {
    double value; /* NAN where the row lacks it */
    const struct tally *by_name;
    const struct variations *varies;
};

struct metric {
    const char *name;   /* in rules and comparisons, and under `unknown` and `detail` */
    const char *column; /* in CSV; or NULL */
    unsigned uses;
    const char *lacking; /* why a row lacks it, where the row doesn't say */
    struct reading (*read)(const struct result *result); /* NULL for one of --detail */
    size_t offset;                                       /* which lies here in struct detail */
    int digits;
};

enum metric_index {
    METRIC_SYSCALLS,
    METRIC_TOTAL,
    METRIC_FIRST_CALL,
    METRIC_VDSO,
    METRIC_STEADY,
    METRIC_REPEATABLE,
    METRIC_REPEATABLE_STEADY
};

/* It ends with a NULL name. */
extern const struct metric metrics[];
/* A lower bound of a total that is unknown. */
extern const struct metric metric_total_at_least;

struct reading metric_read(const struct metric *metric, const struct result *result);
double *metric_in_detail(const struct metric *metric, struct detail *detail);
/* Of a figure that comes from an account: the calls that it rests on. */
double *metric_calls_in_detail(const struct metric *metric, struct detail *detail);

/* With its uncertainty: the count of that system call, or with NULL of them all. */
struct count metric_count(const struct metric *metric, const struct result *result,
                          const char *name);
/* Likewise where that system call's amount is at hand. */
struct count metric_count_of(const struct metric *metric, const struct result *result,
                             const char *name, double amount);

/* The part of that count which is even, so that no run has less. */
struct count metric_even_part(const struct metric *metric, const struct result *result,
                              const char *name);

const char *metric_why_unknown(const struct metric *metric, const struct result *result);

/* Replaces the result's detail by one in which every figure is unknown, and returns it. */
struct detail *result_new_detail(struct result *result);

#endif
