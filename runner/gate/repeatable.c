#include "gate/repeatable.h"

#include "base/intern.h"
#include "report/runs.h"

#include <math.h>

bool rule_reads_runs(const struct rule *rule)
{
    return rule->metric && rule->metric->uses & METRIC_OF_RUNS;
}

bool rule_is_about_others(const struct rule *rule)
{
    return rule_reads_runs(rule) && g_strcmp0(rule->name, OTHER_NAMES) == 0;
}

bool rule_is_about_timeouts(const struct rule *rule)
{
    return rule->metric == &metrics[METRIC_REPEATABLE] && g_strcmp0(rule->name, TIMEOUTS) == 0;
}

/* SLEEP_COUNTS for a rule on something else. */
static enum sleep_count sleep_count_of(const struct rule *rule)
{
    for (enum sleep_count which = SLEEPS; which <= SLEEP_PLACES; which++)
        if (rule->metric == &metrics[METRIC_REPEATABLE] &&
            g_strcmp0(rule->name, sleep_count_name(which)) == 0)
            return which;
    return SLEEP_COUNTS;
}

bool rule_is_about_sleeps(const struct rule *rule)
{
    return sleep_count_of(rule) != SLEEP_COUNTS;
}

/* Sleeps without a place could only add to a count that breaks the rule already. */
static double repeatable_sleeps(const struct rule *rule, const struct runs *runs)
{
    double seen = runs_range(runs, runs->sleeps[sleep_count_of(rule)]).least;
    bool is_broken = seen > rule->value && !rule_allows(rule, ABOVE);
    return is_broken || runs_range(runs, runs->sleeps[UNPLACED_SLEEPS]).least == 0 ? seen : NAN;
}

static double sum_of_timeouts(const struct result *result)
{
    g_autoptr(GPtrArray) lines = runs_timeouts(result->command->runs);
    double sum = lines ? 0 : NAN;
    for (guint i = 0; lines && i < lines->len; i++)
        sum += timeouts_repeatable(result, ((const struct timeouts *)lines->pdata[i])->seen);
    return sum;
}

GHashTable *names_with_rules(const GPtrArray *rules, const struct result *result)
{
    GHashTable *names = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rules->len; i++) {
        const struct rule *rule = rules->pdata[i];
        if (rule->name && rule_is_about(rule, result))
            g_hash_table_add(names, (char *)intern(rule->name));
    }
    return names;
}

static bool counts_name(const struct rule *rule, const char *name, GHashTable *named)
{
    if (rule_is_about_others(rule))
        return !g_hash_table_contains(named, name);
    return !rule->name || g_str_equal(rule->name, name);
}

struct tally repeatable_under(const struct rule *rule, const struct result *result,
                              GHashTable *named)
{
    struct tally under = {0};
    if (rule_is_about_timeouts(rule))
        tally_append(&under, TIMEOUTS, sum_of_timeouts(result));
    if (rule_is_about_sleeps(rule))
        tally_append(&under, rule->name, repeatable_sleeps(rule, result->command->runs));
    const struct tally *all = metric_read(rule->metric, result).by_name;
    for (size_t i = 0; i < all->count; i++)
        if (counts_name(rule, all->entries[i].name, named))
            tally_append(&under, all->entries[i].name, all->entries[i].amount);
    return under;
}

static struct range steady_under(const struct rule *rule, const struct runs *runs,
                                 GHashTable *named)
{
    struct run_counts sum = {0};
    for (guint i = 0; i < runs->lines->len; i++) {
        const struct run_line *line = runs->lines->pdata[i];
        if (counts_name(rule, line->syscall, named))
            run_counts_add(&sum, &line->counts);
    }
    return runs_range(runs, sum.steady);
}

/* Further runs can only lower the value. */
bool repeatable_miss_is_sure(const struct rule *rule, const struct result *result,
                             GHashTable *named)
{
    const struct runs *runs = result->command->runs;
    struct tally under = repeatable_under(rule, result, named);
    bool is_too_low = tally_total(&under) <= rule->value && !rule_allows(rule, BELOW);
    tally_clear(&under);
    struct range steady = steady_under(rule, runs, named);
    return is_too_low || runs->count == MOST_RUNS ||
           (steady.least == steady.most && steady.least >= rule->value &&
            !rule_allows_value(rule, steady.least));
}

bool rules_read_runs(const GPtrArray *rules)
{
    for (guint i = 0; rules && i < rules->len; i++)
        if (rule_reads_runs(rules->pdata[i]))
            return true;
    return false;
}

bool rules_want_runs(const GPtrArray *rules, const struct result *result)
{
    if (!rules_read_runs(rules) || isnan(metric_read(&metrics[METRIC_REPEATABLE], result).value))
        return false;
    g_autoptr(GHashTable) named = names_with_rules(rules, result);
    bool wants = false;
    for (guint i = 0; !wants && i < rules->len; i++) {
        const struct rule *rule = rules->pdata[i];
        if (!rule_reads_runs(rule) || !rule_is_about(rule, result))
            continue;
        struct tally under = repeatable_under(rule, result, named);
        double value = tally_total(&under);
        wants = (isnan(value) || !rule_allows_value(rule, value)) &&
                (result->command->runs->count < runs_for_steady(result) ||
                 !repeatable_miss_is_sure(rule, result, named));
        tally_clear(&under);
    }
    return wants;
}
