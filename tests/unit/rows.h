/* Made-up results for the tests of the judges. */
#ifndef CALLCOST_TESTS_ROWS_H
#define CALLCOST_TESTS_ROWS_H

#include "report/json_older.h"
#include "report/report.h"

static inline struct result *row_at(const struct report *report, guint index)
{
    return report->results->pdata[index];
}

/* Adds system calls to a result, as seen in 131,072 calls. */
static inline struct result *with_count(struct result *result, const char *name, double per_call)
{
    struct syscalls *syscalls = result->syscalls ? result->syscalls : result_new_syscalls(result);
    if (per_call > 0)
        tally_add(&syscalls->by_name, name, per_call);
    syscalls->per_call += per_call;
    syscalls->calls = 131072;
    syscalls->events = syscalls->per_call * syscalls->calls;
    result->path = syscalls->per_call >= 1 ? PATH_SYSCALL : PATH_AMORTIZED;
    if (syscalls->per_call == 0)
        result->path = PATH_USER;
    return result;
}

/* Its rounds lie within 2% of the median. */
static inline struct result *with_time(struct result *result, double median_ns, guint rounds)
{
    struct timing *time = result_new_time(result);
    time->median_ns = median_ns;
    time->min_ns = 0.98 * median_ns;
    time->max_ns = 1.02 * median_ns;
    for (guint i = 0; i < rounds; i++)
        g_array_append_val(time->samples_ns, median_ns);
    return result;
}

/* `stale_after` may be NULL; a fork was tested. */
static inline struct result *with_cache(struct result *result, enum truth cached,
                                        const char *stale_after)
{
    struct cache *cache = result_new_cache(result);
    cache->cached = cached;
    g_ptr_array_add(cache->tested, g_strdup("fork"));
    cache->stale_after = g_strdup(stale_after);
    return result;
}

static inline struct result *made_unsteady(struct result *result)
{
    warnings_add(result->warnings, "unsteady", "its rate keeps moving", "");
    older_variations(result);
    return result;
}

static inline struct result *made_irregular(struct result *result)
{
    warnings_add(result->warnings, "irregular", "chance decides", "");
    older_variations(result);
    return result;
}

static inline struct result *add_counted(struct report *report, const char *id, const char *name,
                                         double per_call)
{
    return with_count(report_add_result(report, id, "call()", 0), name, per_call);
}

static inline struct report *report_of_one(const char *name, double per_call)
{
    struct report *report = report_new();
    add_counted(report, "pid/c", name, per_call);
    return report;
}

/* A result of one id on each of two CPUs. */
static inline struct report *report_on_cpus(int first, int second)
{
    struct report *report = report_new();
    g_array_append_vals(report->settings.cpus, (int[]){first, second}, 2);
    add_counted(report, "pid/c", "getpid", 1)->cpu = first;
    add_counted(report, "pid/c", "getpid", 1)->cpu = second;
    return report;
}

static inline void set_machine(struct report *report, const char *json)
{
    json_decref(report->machine);
    report->machine = json_loads(json, 0, NULL);
}

#endif
