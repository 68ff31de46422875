#include "compare/caveats.h"

#include "report/rows.h"
#include "report/steady.h"

#include <math.h>
#include <string.h>

enum { ROUNDS_FOR_A_FAIR_RANGE = 6 };

static void warn(struct comparison *comparison, const char *code, char *message, const char *remedy)
{
    warnings_add(comparison->warnings, code, message, remedy);
    g_free(message);
}

static bool has_counts(const struct result *result)
{
    return result->syscalls != NULL;
}

static bool has_total(const struct result *result)
{
    return result->syscalls && !isnan(result->syscalls->total.per_call);
}

static bool is_attributed(const struct result *result)
{
    return result->syscalls && result->syscalls->unattributed.count == 0;
}

static bool has_commands_stacks(const struct result *result)
{
    return !row_is_command(result) || (result->syscalls && steady_evidence(result) & HAS_STACKS);
}

static bool has_path(const struct result *result)
{
    return result->path != PATH_UNKNOWN;
}

static bool has_time(const struct result *result)
{
    return result->time != NULL;
}

static bool has_scale(const struct result *result)
{
    return result->scale != NULL;
}

struct part {
    const char *code, *name, *unknown_key;
    bool (*has)(const struct result *result);
    bool (*needs)(const struct result *result); /* where this is lacking, another part says so */
    const char *remedy;
};

static const struct part parts[] = {
    {"counts-not-compared", "System calls", "syscalls", has_counts, NULL,
     "make both reports without --no-count or --remote, where tracing is allowed"},
    {"counts-not-compared", "Some system calls", "unattributed", is_attributed, has_counts,
     "make both reports where ptrace is allowed"},
    {"totals-not-compared", "Totals", "total", has_total, has_counts,
     "gate with `total` rules in check, which fail where a total is unknown"},
    {"paths-not-compared", "Paths", "vdso", has_path, has_counts,
     "make both reports where the vDSO can be hidden"},
    {"times-not-compared", "Times", "time", has_time, NULL, "make both reports without --no-time"},
    {"throughput-not-compared", "Throughputs", "scale", has_scale, NULL,
     "make both reports with callcost scale"},
};

static void warn_of_missing(struct comparison *comparison, const GArray *pairs,
                            const struct part *part)
{
    unsigned missing = 0;
    const char *label = NULL, *why = NULL;
    for (guint i = 0; i < pairs->len; i++) {
        const struct row_pair *pair = &g_array_index(pairs, struct row_pair, i);
        bool before = part->has(pair->before), after = part->has(pair->after);
        if (before == after ||
            (part->needs && !(part->needs(pair->before) && part->needs(pair->after))))
            continue;
        if (missing++ == 0) {
            label = before ? comparison->after_label : comparison->before_label;
            why = result_why_unknown(before ? pair->after : pair->before, part->unknown_key);
        }
    }
    if (missing)
        warn(comparison, part->code,
             g_strdup_printf("%s of %u probe%s are unknown in %s, and were not compared%s%s",
                             part->name, missing, missing == 1 ? "" : "s", label, why ? ": " : "",
                             why ? why : ""),
             part->remedy);
}

/* A gate that had nothing to look at must not read like one that passed. */
static void warn_of_idle_gates(struct comparison *comparison, const GArray *pairs)
{
    bool any_counts = false, any_scale = false;
    for (guint i = 0; i < pairs->len; i++) {
        const struct row_pair *pair = &g_array_index(pairs, struct row_pair, i);
        any_counts |= has_counts(pair->before) || has_counts(pair->after);
        any_scale |= has_scale(pair->before);
    }
    if (pairs->len == 0) {
        warn(comparison, "nothing-in-common", g_strdup("No probe was measured in both reports"),
             "make both reports with the same patterns");
        return;
    }
    if (!any_counts && !any_scale)
        warn(comparison, parts[0].code,
             g_strdup("Neither report has counts, so system calls were not compared"),
             parts[0].remedy);
    if (!isnan(comparison->max_slowdown) && comparison->times->len == 0 &&
        comparison->throughputs->len == 0)
        warn(comparison, "no-times", g_strdup("--max-slowdown had no time to judge"),
             "make both reports with times");
}

static void warn_of_rounds(struct comparison *comparison, const GArray *pairs)
{
    unsigned fewest = ROUNDS_FOR_A_FAIR_RANGE;
    for (guint i = 0; i < pairs->len; i++) {
        const struct row_pair *pair = &g_array_index(pairs, struct row_pair, i);
        const struct timing *before = pair->before->time, *after = pair->after->time;
        if (before && after)
            fewest = MIN(fewest, MIN(before->samples_ns->len, after->samples_ns->len));
    }
    if (fewest < ROUNDS_FOR_A_FAIR_RANGE)
        warn(comparison, "few-rounds",
             g_strdup_printf("Too few rounds (%u) %s", fewest,
                             fewest < FEWEST_ROUNDS_TO_TELL
                                 ? "to tell a change of time from drift"
                                 : "for min .. max to show how far a time varies"),
             "make both reports with --rounds 7 or more");
}

static void warn_of_cpu(struct comparison *comparison, const GArray *pairs)
{
    static const char *const keys[] = {"cpu_model", "arch", "cpu_kinds", NULL};
    for (guint i = 0; i < comparison->differences->len; i++) {
        const struct difference *fact = comparison->differences->pdata[i];
        if (fact->before && fact->after && g_strv_contains(keys, fact->key)) {
            warn(comparison, "different-cpu",
                 g_strdup_printf("The times come from a different CPU: %s, then %s", fact->before,
                                 fact->after),
                 "to judge a change in the code, make both reports on one machine");
            return;
        }
    }
    for (guint i = 0; i < pairs->len; i++) {
        const struct row_pair *pair = &g_array_index(pairs, struct row_pair, i);
        int before = pair->before->cpu, after = pair->after->cpu;
        if (before != after && before != NO_CPU && after != NO_CPU) {
            warn(comparison, "different-cpu",
                 g_strdup_printf("The times come from a different CPU: number %d, then %d", before,
                                 after),
                 "where CPUs are not alike, make both reports with the same --cpu");
            return;
        }
    }
}

static const struct warning *disturbance(const GPtrArray *warnings)
{
    const struct warning *found = warnings_find(warnings, "contention");
    return found ? found : warnings_find(warnings, "throttled");
}

static void warn_of_disturbance(struct comparison *comparison, const struct report *report,
                                const char *label)
{
    const struct warning *found = disturbance(report->warnings);
    for (guint i = 0; !found && i < report->results->len; i++)
        found = disturbance(((const struct result *)report->results->pdata[i])->warnings);
    if (found)
        warn(comparison, found->code, g_strdup_printf("In %s: %s", label, found->message),
             found->remedy);
}

static void warn_of_names_alone(struct comparison *comparison, const GArray *pairs)
{
    for (guint i = 0; i < pairs->len; i++) {
        const struct row_pair *pair = &g_array_index(pairs, struct row_pair, i);
        if (!has_counts(pair->before) || !has_counts(pair->after) ||
            (has_commands_stacks(pair->before) && has_commands_stacks(pair->after)))
            continue;
        warn(
            comparison, "sites-not-compared",
            g_strdup_printf("A report has no stacks of %s, so its system calls are judged by their "
                            "names alone, and a runtime's own may fail the gate",
                            pair->id),
            "make both reports without --no-stacks, where ptrace is allowed");
        return;
    }
}

void caveats_add(struct comparison *comparison, const GArray *pairs)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        warn_of_missing(comparison, pairs, &parts[i]);
    warn_of_idle_gates(comparison, pairs);
    warn_of_names_alone(comparison, pairs);
    if (comparison->times->len == 0 && comparison->throughputs->len == 0)
        return;
    warn_of_rounds(comparison, pairs);
    warn_of_cpu(comparison, pairs);
    if (comparison->cpu_slowdown != 1)
        warn(comparison, "cpu-speed",
             g_strdup_printf("The CPU itself ran at another speed (an empty call took %.2f ns, "
                             "then %.2f), and that much counts as drift too",
                             comparison->before->yardstick_ns, comparison->after->yardstick_ns),
             "for a closer comparison, use a core whose clock speed is fixed and whose sibling "
             "thread is idle");
    warn_of_disturbance(comparison, comparison->before, comparison->before_label);
    warn_of_disturbance(comparison, comparison->after, comparison->after_label);
}
