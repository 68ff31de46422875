#include "report/metric.h"

#include "report/json_values.h"
#include "report/runs.h"
#include "report/steady.h"

#include <math.h>

static const struct reading absent = {NAN, NULL, NULL};

static struct reading read_syscalls(const struct result *result)
{
    const struct syscalls *own = result->syscalls;
    return own ? (struct reading){own->per_call, &own->by_name, &own->varies} : absent;
}

static struct reading read_total(const struct result *result)
{
    const struct total *total = result->syscalls ? &result->syscalls->total : NULL;
    return total ? (struct reading){total->per_call, &total->by_name, &total->varies} : absent;
}

/* In an older report, only the call's own system calls tell. */
static struct reading read_total_at_least(const struct result *result)
{
    const struct total *seen = result->syscalls ? &result->syscalls->total_at_least : NULL;
    return seen && !isnan(seen->per_call)
               ? (struct reading){seen->per_call, &seen->by_name, &seen->varies}
               : read_syscalls(result);
}

static struct reading read_first_call(const struct result *result)
{
    if (!result->syscalls || result_why_unknown(result, "first_call"))
        return absent;
    const struct tally *names = &result->syscalls->first_call;
    return (struct reading){tally_total(names), names, NULL};
}

static struct reading read_vdso(const struct result *result)
{
    const struct vdso_use *vdso = result->vdso;
    return vdso ? (struct reading){vdso->per_call, &vdso->by_name, NULL} : absent;
}

static struct reading read_steady(const struct result *result)
{
    const struct tally *names = result->syscalls ? &result->syscalls->steady : NULL;
    return names && names->count ? (struct reading){tally_total(names), names, NULL} : absent;
}

static struct reading read_repeatable(const struct result *result)
{
    const struct runs *runs = result->syscalls && result->command ? result->command->runs : NULL;
    if (!runs || !(steady_evidence(result) & HAS_STACKS))
        return absent;
    return (struct reading){tally_total(&runs->repeatable), &runs->repeatable, NULL};
}

static struct reading read_repeatable_steady(const struct result *result)
{
    if (isnan(read_repeatable(result).value))
        return absent;
    const struct tally *names = &result->command->runs->repeatable_steady;
    return (struct reading){tally_total(names), names, NULL};
}

#define NO_RUNS "only a command has a repeatable part, and only where it was traced with stacks"
#define NOT_COUNTED "system calls were not counted"
#define COUNTED(name, column, uses, lacking, read)                                                 \
    {                                                                                              \
        name, column, METRIC_IS_COMPARED | (uses), lacking, read, 0, COUNT_DIGITS                  \
    }
#define DETAIL(name, uses, digits)                                                                 \
    {                                                                                              \
#name, #name, METRIC_IS_DETAIL | (uses), #name " were not counted, which takes --detail",  \
            NULL, offsetof(struct detail, name), digits                                            \
    }
#define ACCOUNTED(name, account)                                                                   \
    DETAIL(name, METRIC_HAS_RULES | METRIC_IS_COMPARED | METRIC_IS_LATER | (account), COUNT_DIGITS)

const struct metric metrics[] = {
    COUNTED("syscalls", "syscalls_per_call", METRIC_HAS_RULES | METRIC_IS_GATED, NOT_COUNTED,
            read_syscalls),
    COUNTED("total", "total_per_call", METRIC_HAS_RULES | METRIC_IS_GATED,
            "the report is from a callcost that had no totals", read_total),
    /* It also holds whatever a library happened to set up just then. */
    COUNTED("first_call", "first_call", METRIC_HAS_RULES, NOT_COUNTED, read_first_call),
    COUNTED("vdso", "vdso_per_call", 0, "use of the vDSO was not observed", read_vdso),
    {"steady", "steady_per_call", METRIC_HAS_RULES,
     "only a command has a steady part, and only where it was traced with stacks", read_steady, 0,
     COUNT_DIGITS},
    {"repeatable", NULL, METRIC_HAS_RULES | METRIC_OF_RUNS, NO_RUNS, read_repeatable, 0,
     COUNT_DIGITS},
    {"repeatable_steady", NULL, METRIC_HAS_RULES | METRIC_OF_RUNS, NO_RUNS, read_repeatable_steady,
     0, COUNT_DIGITS},
    DETAIL(ticks, 0, TIME_DIGITS),
    DETAIL(user_ns, 0, TIME_DIGITS),
    DETAIL(sys_ns, 0, TIME_DIGITS),
    DETAIL(instructions, METRIC_HAS_RULES | METRIC_IS_COMPARED, COUNT_DIGITS),
    DETAIL(cycles, 0, TIME_DIGITS),
    DETAIL(kernel_instructions, 0, TIME_DIGITS),
    ACCOUNTED(faults, METRIC_OF_THREAD),
    ACCOUNTED(switches, METRIC_OF_THREAD),
    ACCOUNTED(allocations, METRIC_OF_HEAP),
    ACCOUNTED(allocated_bytes, METRIC_OF_HEAP),
    DETAIL(user_cycles, METRIC_IS_LATER, TIME_DIGITS),
    {0},
};

const struct metric metric_total_at_least =
    COUNTED("total", NULL, METRIC_IS_GATED, NOT_COUNTED, read_total_at_least);

double *metric_in_detail(const struct metric *metric, struct detail *detail)
{
    return (double *)(void *)((char *)detail + metric->offset);
}

double *metric_calls_in_detail(const struct metric *metric, struct detail *detail)
{
    return &((struct accounted *)metric_in_detail(metric, detail))->calls;
}

struct reading metric_read(const struct metric *metric, const struct result *result)
{
    if (metric->read)
        return metric->read(result);
    return result->detail ? (struct reading){*metric_in_detail(metric, result->detail), NULL, NULL}
                          : absent;
}

struct count metric_count_of(const struct metric *metric, const struct result *result,
                             const char *name, double amount)
{
    const struct syscalls *syscalls = result->syscalls;
    const struct variations *varies =
        metric->uses & METRIC_IS_GATED ? metric_read(metric, result).varies : NULL;
    struct count count = {amount, syscalls && metric->read ? syscalls->calls : NAN, EVEN, amount};
    if (metric->uses & METRIC_ACCOUNTS && result->detail)
        count.calls = *metric_calls_in_detail(metric, result->detail);
    const struct varying *varying = varies ? variations_find(varies, name) : NULL;
    if (varying) {
        count.variation = varying->by;
        /* Under another load, each wake-up that was seen may have a wait beside it. */
        count.most = fmax(varying->most, varying->by == BY_RACE ? 2 * amount : amount);
    }
    return count;
}

struct count metric_count(const struct metric *metric, const struct result *result,
                          const char *name)
{
    struct reading reading = metric_read(metric, result);
    if (name && !isnan(reading.value))
        return metric_count_of(metric, result, name, tally_get(reading.by_name, name));
    struct count sum = metric_count_of(metric, result, "", reading.value);
    for (size_t i = 0; reading.varies && i < reading.by_name->count; i++) {
        const struct tally_entry *entry = &reading.by_name->entries[i];
        struct count part = metric_count_of(metric, result, entry->name, entry->amount);
        sum.variation = MAX(sum.variation, part.variation);
        sum.most += isinf(part.most) ? 0 : part.most - part.value;
    }
    return sum;
}

struct count metric_even_part(const struct metric *metric, const struct result *result,
                              const char *name)
{
    struct count sum = metric_count_of(metric, result, "", 0);
    const struct tally *names = metric_read(metric, result).by_name;
    for (size_t i = 0; names && i < names->count; i++) {
        const struct tally_entry *entry = &names->entries[i];
        struct count part = metric_count_of(metric, result, entry->name, entry->amount);
        if (count_is_unsteady(part) || (name && !g_str_equal(name, entry->name)))
            continue;
        sum.variation = MAX(sum.variation, part.variation);
        sum.most = sum.value += part.value;
    }
    return sum;
}

const char *metric_why_unknown(const struct metric *metric, const struct result *result)
{
    const char *why = result_why_unknown(result, metric->name);
    if (why || (metric->read && result->syscalls))
        return why ? why : metric->lacking;
    if (!metric->read && result->command)
        return "only a call has this figure, and not a whole command";
    why = result_why_unknown(result, metric->read ? "syscalls" : "detail");
    return why ? why : metric->read ? NOT_COUNTED : metric->lacking;
}

struct detail *result_new_detail(struct result *result)
{
    g_free(result->detail);
    result->detail = g_new0(struct detail, 1);
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (metric->uses & METRIC_IS_DETAIL)
            *metric_in_detail(metric, result->detail) = NAN;
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (metric->uses & METRIC_ACCOUNTS)
            *metric_calls_in_detail(metric, result->detail) = NAN;
    return result->detail;
}
