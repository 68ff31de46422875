/* Several reports side by side: a column for each, with the odd ones out marked. */
#ifndef CALLCOST_COMPARE_MERGE_H
#define CALLCOST_COMPARE_MERGE_H

#include "base/error.h"
#include "report/report.h"

struct merge_column {
    char *label; /* the report's label or else its file; no two are the same */
    const char *file;
    const struct report *report;
    unsigned odd_cells; /* how many of its cells have `odd` set */
};

struct merge_cell {
    const struct result *result; /* NULL where the report lacks the probe */
    /* How its verdict differs from the row's usual one: "absent", "status", "path", "syscalls" or
     * "cache". NULL when it doesn't. */
    const char *odd;
    const char *odd_time; /* "slower" or "faster" than the row's median beyond drift, or NULL */
};

struct merge_row {
    const char *id, *call;
    /* The id; a report's further CPUs get rows of their own, such as "pid/c (CPU #2)". */
    char *probe;
    struct merge_cell *cells;   /* one for each column */
    const struct result *usual; /* a result with the usual verdict; NULL if most reports lack it */
    double median_ns;           /* over the columns; NAN without times */
};

/* A fact of the machines, runtimes or settings that is not the same in all reports. */
struct merge_fact {
    const char *section; /* "machine", "runtimes" or "settings" */
    char *key;           /* "kernel", "vulnerabilities.meltdown" */
    char **values;       /* one for each column; NULL where it is unknown or absent */
    bool *odd;           /* one for each column: most reports have another value */
};

/* It points into the reports and their files' names, which must outlive it. */
struct merge {
    GPtrArray *columns; /* struct merge_column *, in the order given */
    GPtrArray *facts;   /* struct merge_fact * */
    GPtrArray *rows;    /* struct merge_row *, grouped by topic */
};

/* `reports` holds struct report *, and `files` a name for each. Refuses a table past its limit. */
struct merge *merge_reports(const GPtrArray *reports, char *const *files, GError **error);
void merge_free(struct merge *merge);

#endif
