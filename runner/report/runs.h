/* A command's counts in each of its counted runs, which show what varies. The first run is the
 * row's own. It may have filled a cache, so it stands apart wherever there are others. */
#ifndef CALLCOST_REPORT_RUNS_H
#define CALLCOST_REPORT_RUNS_H

#include "report/counts.h"
#include "report/sleeps.h"

/* A count that races between two values stays at one of them for seven runs, and then at the other
 * for seven, once in 16,000 times at worst. Fewer will do for a steady one where nothing races. */
enum { MOST_RUNS = 8, RUNS_ALONE = 4 };

/* The code of a warning: a run that was to show what varies did not end well. */
#define RUNS_BROKE_OFF "not-repeated"

struct run_counts {
    double all[MOST_RUNS], steady[MOST_RUNS], timeouts[MOST_RUNS];
};

/* The sites of one system call under one line of the user's. With `file` NULL, those under none. */
struct run_line {
    const char *syscall, *function, *file; /* interned; the file without its folder */
    unsigned line;
    const char *callee; /* what the line calls, which tells a sleep from a wait for a lock */
    bool is_runtimes;   /* neither the user's code nor a package's asked for them */
    struct run_counts counts;
};

struct runs {
    unsigned count;
    GPtrArray *lines;               /* struct run_line * */
    struct tally repeatable;        /* what every run makes, by name: see line_repeatable() */
    struct tally repeatable_steady; /* the steady part of that */
    double sleeps[SLEEP_COUNTS][MOST_RUNS]; /* NAN where the report doesn't tell */
};

struct range {
    double least, most;
};

struct runs *runs_new(void);
void runs_free(struct runs *runs);
/* Adds a counted row as the next run. `evidence` is as in steady.h. */
void runs_add(struct runs *runs, const struct result *run, unsigned evidence);
/* Gives a command's row that has no runs its own as the only one. */
void runs_derive(struct result *result);

/* How many runs it takes to be sure of a steady count of the row that has been the same in all. */
unsigned runs_for_steady(const struct result *result);

/* That of the site, without counts. */
struct run_line run_line_of(const struct site *site);
/* An empty set of struct run_line *, in which counts make no difference. */
GHashTable *run_lines_new(void);
void run_counts_add(struct run_counts *sum, const struct run_counts *counts);
/* Of one system call, or with NULL of all. */
struct run_counts runs_sum(const struct runs *runs, const char *interned);
/* `counts` has one for each run. */
struct range runs_range(const struct runs *runs, const double *counts);
/* A few runs show only part of how far a count goes, so it gets as much room again as it took. */
double range_reach(struct range range);
/* "12", or "12 .. 15". The caller frees it. */
char *range_text(struct range range);

/* The range of what is not steady under the line, or zeros where that is never repeatable. */
struct range line_unsteady(const struct runs *runs, const struct run_line *line);
/* How many of those a run is sure to make. */
double line_repeatable(const struct run_line *line, struct range unsteady);

/* The waits under one line of the user's that ran into their timeout. They are taken together,
 * since a runtime may choose the system call anew each time. */
struct timeouts {
    struct run_line line; /* without a system call */
    struct range seen;
};

/* struct timeouts *, of the lines that have any; or NULL where the report doesn't tell. */
GPtrArray *runs_timeouts(const struct runs *runs);
/* How many of them a run of the row is sure to have. */
double timeouts_repeatable(const struct result *result, struct range seen);

/* A new reference. */
json_t *runs_json(const struct runs *runs);
/* NULL for null. */
struct runs *read_runs(const struct cursor *at);

#endif
