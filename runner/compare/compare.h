/* What changed between two reports. */
#ifndef CALLCOST_COMPARE_COMPARE_H
#define CALLCOST_COMPARE_COMPARE_H

#include "base/error.h"
#include "compare/drift.h"
#include "compare/growth.h"

/* A fact of the machine, the runtimes or the settings that differs. */
struct difference {
    const char *section;  /* "machine", "runtimes" or "settings" */
    char *key;            /* "kernel", "vulnerabilities.meltdown", "ruby.version", "rounds" */
    char *before, *after; /* NULL where it is unknown or absent */
};

/* The same probe in two reports. */
struct row_pair {
    const char *id;
    int cpu;                             /* NO_CPU unless a report has several CPUs */
    const struct result *before, *after; /* one of them may be NULL */
};

/* Something other than a time that changed in one probe. */
struct change {
    const char *id;
    int cpu;     /* NO_CPU unless a report has several CPUs */
    char *probe; /* the id, with " on CPU 2" in that case */
    /* "status", "call", "path", "cached", "stale", or a metric, such as "total" or "total.NAME". */
    char *field;
    char *before, *after;             /* "0", "1/4096", "vdso", "absent", "unknown"; never NULL */
    double before_value, after_value; /* the same where they are numbers, otherwise NAN */
    bool fails;                       /* it makes the exit status 1 */
    bool is_untold;                   /* it may be a rise, and makes the exit status 3 */
    char *note;                       /* "unsteady, so not gated", a row's reason, or NULL */
    bool is_noise; /* in a command, what scheduling, memory or the clock may have decided */
    GArray *grown; /* struct growth: the sites behind a rise of one system call; or NULL */
};

/* A time, or a throughput, that both reports have. */
struct speed {
    const char *id;
    int cpu;
    char *probe;
    unsigned copies;      /* 0 for a time */
    double before, after; /* ns per call, or calls a second of that many copies */
    double percent;       /* how much that figure grew; NAN when it was 0 */
    enum trend trend;
    bool fails;
};

/* It points into both reports, which must outlive it. */
struct comparison {
    const struct report *before, *after;
    char *before_label, *after_label; /* a report's label or else its file; never the same */
    double max_slowdown;              /* percent; NAN when times don't gate */
    double drift;                     /* percent: max_slowdown, or the default */
    double cpu_slowdown; /* how much slower the same CPU itself ran the second time; 1 if unknown */
    /* struct row_pair: the results of `after` in their order, then those that it lacks. */
    GArray *pairs;
    GPtrArray *differences; /* struct difference * */
    GPtrArray *changes;     /* struct change *, grouped by probe */
    GPtrArray *shifts;      /* struct shifts *: see shifts.h */
    GPtrArray *times;       /* struct speed * */
    GPtrArray *throughputs; /* struct speed * */
    /* struct warning *: what weakens the comparison, such as few rounds or another CPU. */
    GPtrArray *warnings;
    unsigned probes;   /* how many results both reports have */
    unsigned failures; /* how many changes and speeds fail */
    unsigned untold;   /* how many results lack what the gate would have judged */
};

/* The files name reports that have no label. */
struct comparison *compare_reports(const struct report *before, const char *before_file,
                                   const struct report *after, const char *after_file,
                                   double max_slowdown);
/* EXIT_GATE when something failed, else EXIT_FAULT when something can't be told. */
enum exit_status comparison_status(const struct comparison *comparison);
void comparison_free(struct comparison *comparison);

#endif
