/* A report as data: all that measuring found, and all that judging and rendering may use.
 *
 * Fields carry the names of their JSON keys. What was not observed is NAN, NULL or UNKNOWN, and
 * null in JSON; never 0. A report owns everything it points to. */
#ifndef CALLCOST_REPORT_REPORT_H
#define CALLCOST_REPORT_REPORT_H

#include "report/command.h"
#include "report/site.h"
#include "report/unknown.h"
#include "report/variation.h"

#include <jansson.h>
#include <stdbool.h>

enum { REPORT_VERSION = 1, NO_CPU = -1 };

enum status { STATUS_OK, STATUS_SKIPPED, STATUS_FAILED };
/* From PATH_USER on, each is worse than the one before. */
enum path { PATH_UNKNOWN, PATH_USER, PATH_VDSO, PATH_AMORTIZED, PATH_SYSCALL };
enum truth { UNKNOWN, NO, YES };

struct warning {
    char *code, *message, *remedy;
};

struct timing {
    double median_ns, min_ns, max_ns;
    GArray *samples_ns; /* double: one for each round */
    double cpu_ns;      /* the part of a call spent on the CPU */
    double blocked_ns;  /* the part spent asleep in the call */
    double calls;       /* how many calls stand behind one sample */
    double returned_ns; /* until a call returns, where work that it leaves comes later; or NAN */
    double cpus;        /* that the call and its helpers could use; NAN where it was pinned */
};

/* Paired by round. low and high are NAN below 6 rounds. */
struct ratio {
    char *to;   /* the reference's id */
    int to_cpu; /* in a cpu_ratio, the reference's CPU; otherwise NO_CPU and not in JSON */
    double median, low, high;
};

enum { MOST_CONDITIONS = 16 };

/* Of a row that ran under a condition: its time over the plain row's, paired like a ratio. */
struct versus {
    char *condition;          /* as --versus has it */
    char *to;                 /* the plain row's id */
    double median, low, high; /* NAN without times */
    char *commit;             /* that a revision stood for; or NULL */
    bool is_new;              /* the revision can't run the probe; `new` in JSON */
};

/* A call's own system calls, and those that it causes elsewhere. */
struct total {
    double per_call; /* NAN where it is unknown, and null in JSON */
    struct tally by_name;
    struct variations varies;
};

struct syscalls {
    double per_call;
    struct tally by_name; /* per call */
    struct variations varies;
    struct total total;
    struct total total_at_least; /* where that is unknown: what was seen of it */
    struct tally first_call;     /* all of the first call's */
    double calls, events;        /* how many calls were watched, and the system calls they made */
    struct tally background;     /* all that is not the call's own, per watched call */
    struct tally runtime_on_thread; /* the part of it that the runtime made on the calling thread */
    struct tally unattributed;      /* and the part that, for want of stacks, may be the call's */
    /* Failures per call, named "openat ENOENT"; in JSON {"openat": {"ENOENT": 3}}. */
    struct tally errors;
    bool errors_known; /* the seccomp counter sees no results */
    struct tally
        steady; /* of a command: see steady.h. It follows from the sites, and isn't in JSON */
};

struct vdso_use {
    double per_call;
    struct tally by_name;
};

struct cache {
    enum truth cached;
    GPtrArray *tested; /* char *: fork, or an event of measure/stale.c */
    char *stale_after; /* one of those, or NULL */
    bool own_number;   /* a thread number of the library's own, not the kernel's */
};

/* From an account that the kernel or a runtime keeps. */
struct accounted {
    double per_call, calls;
};

/* Per call. */
struct detail {
    double ticks, user_ns, sys_ns, instructions, cycles, kernel_instructions;
    double user_cycles; /* the part of the cycles that an ordinary user may count */
    struct accounted faults, switches, allocations, allocated_bytes;
    bool is_early; /* from a callcost that had none of the last five */
};

struct scale_point {
    unsigned copies;
    double per_second, speedup, efficiency; /* efficiency is speedup / copies */
    double index;                           /* UnixBench's, for mix/c alone */
};

struct explanation {
    char *loop;            /* the source text that was measured, or NULL */
    GPtrArray *first_call; /* struct step *; NULL when not observed */
    GPtrArray *later_call; /* struct step *: a call after warm-up; NULL when not observed */
};

/* Whose call a row is of. It isn't in JSON: see row_kind_of(). */
enum row_kind { ROW_BUILT_IN, ROW_USERS, ROW_EVAL /* the user's, from the command line */ };

struct result {
    char *id, *call;
    enum row_kind kind;
    enum status status;
    char *reason;
    int cpu; /* or NO_CPU */
    struct timing *time;
    struct ratio *ratio;
    enum path path;
    struct syscalls *syscalls;
    struct vdso_use *vdso;
    struct cache *cache;
    GPtrArray *unknown;  /* struct unknown * */
    GPtrArray *warnings; /* struct warning * */

    /* These come on request, and are left out of JSON when NULL. */
    struct ratio *cpu_ratio; /* to the same probe on the first CPU asked for */
    struct versus *versus;   /* it stays when the row is given up */
    char *before;            /* what ran before every call */
    char *setup_digest;      /* tells whether the setup has changed since; "" for none */
    char *private_digest;    /* likewise, with a key, of a probe with private values; or NULL */
    json_t *param;           /* name to whole number */
    struct detail *detail;
    GArray *scale; /* struct scale_point */
    struct explanation *explain;
    GPtrArray *sites;            /* struct site *, the largest first */
    GPtrArray *first_call_sites; /* likewise, where the first call made more than later ones */
    GPtrArray *sleeps;           /* likewise, of a command: see sleeps.h */
    char *returned;              /* what a function called by `ffi` returned */
    json_t *env; /* the probe's own variables: name to value, or to null where it is private */
    struct command_facts *command; /* where the call is a run of a whole command */
    GPtrArray *waste;              /* struct waste *, the largest first */
};

struct settings {
    unsigned rounds;
    double calls; /* NAN unless --calls was given */
    GArray *cpus; /* int; empty when nothing was pinned */
    bool no_vdso, in_process;
    bool
        remote; /* timed at the far end of --remote, whose command may name a host and isn't kept */
    bool threads;   /* scale's copies shared a process */
    double seconds; /* how long scale ran each number of copies; otherwise NAN */
    json_t *env;    /* from --env, like a result's; an empty object without */
};

struct report {
    char *tool, *started, *label;
    char *title; /* of its tables and charts; left out of JSON when NULL */
    struct settings settings;
    double yardstick_ns; /* an empty call's cost while it was timed: how fast the CPU itself ran */
    json_t *machine;     /* facts by name, null where unknown: see machine/machine.h */
    json_t *runtimes;    /* {"rust": {"version": "rustc 1.95.0"}} */
    GPtrArray *results;  /* struct result *, grouped by topic */
    GPtrArray *warnings; /* struct warning * */
    json_t *saved_check; /* a file's `check`, unread, or NULL: see gate/saved_check.h */
};

struct report *report_new(void);
void report_free(void *report);
/* Appends a result with status ok and nothing known. */
struct result *report_add_result(struct report *report, const char *id, const char *call, int cpu);

/* Each replaces that part of the result by an empty one, and returns it. */
struct timing *result_new_time(struct result *result);
struct syscalls *result_new_syscalls(struct result *result);
struct vdso_use *result_new_vdso(struct result *result);
struct cache *result_new_cache(struct result *result);
struct explanation *result_new_explain(struct result *result);
struct versus *result_new_versus(struct result *result, const char *condition, const char *to);
struct ratio *ratio_new(const char *to, int to_cpu);

void result_drop_syscalls(struct result *result);

/* Notes that an event was tried on a cached answer. */
void cache_record(struct cache *cache, const char *event, bool stale);

/* Makes the result skipped or failed, and drops its figures. The first reason stays. */
void result_give_up(struct result *result, enum status status, const char *reason);
/* The first reason stays. `detail` is NULL for a code that takes none. */
void result_set_unknown(struct result *result, const char *part, enum why why, const char *detail);
/* WHY_OTHER also when no reason is recorded. */
enum why result_why(const struct result *result, const char *part);
/* In words; NULL when no reason is recorded. */
const char *result_why_unknown(const struct result *result, const char *part);

GPtrArray *warnings_new(void);
void warnings_add(GPtrArray *warnings, const char *code, const char *message, const char *remedy);
const struct warning *warnings_find(const GPtrArray *warnings, const char *code);

/* The words that JSON and rules use. */
const char *status_name(enum status status);
const char *path_name(enum path path);

#endif
