#include "gate/finding.h"

#include "gate/repeatable.h"
#include "report/counts.h"
#include "report/figure.h"
#include "report/id.h"
#include "report/rows.h"
#include "report/runs.h"
#include "report/topic.h"

#include <math.h>
#include <string.h>

static unsigned relation_of(int order)
{
    return order < 0 ? BELOW : (order > 0 ? ABOVE : EQUAL);
}

static unsigned exact_relation(double observed, double value)
{
    return relation_of((observed > value) - (observed < value));
}

static void decide(struct finding *finding, const struct rule *rule, unsigned relations)
{
    finding->outcome = rule_allows(rule, relations) ? OUTCOME_PASSED : OUTCOME_FAILED;
}

/* Gives the report's own reason for the first of two parts that has one. */
static void explain_unknown(struct finding *finding, const char *part, const char *wider_part,
                            const char *otherwise)
{
    const char *why = result_why_unknown(finding->result, part);
    if (!why && wider_part)
        why = result_why_unknown(finding->result, wider_part);
    finding->detail = g_strdup(why ? why : otherwise);
}

static void name_syscalls(struct finding *finding, const struct tally *names)
{
    const struct syscalls *syscalls = finding->result->syscalls;
    finding->names = names;
    struct figure calls = figure_whole(syscalls->calls);
    g_autofree char *runtimes = counts_text(&syscalls->runtime_on_thread, syscalls->calls);
    if (names->count)
        finding->detail = counts_text(names, syscalls->calls);
    else if (*runtimes)
        finding->detail = g_strdup_printf(
            "0 of its own in %s calls; the runtime made %s on its thread", calls.text, runtimes);
    else
        finding->detail = g_strdup_printf("none in %s calls", calls.text);
}

/* A rule about the calling thread must not pass without a word about the others. */
static void mention_elsewhere(struct finding *finding, const char *name)
{
    const struct syscalls *syscalls = finding->result->syscalls;
    struct tally elsewhere = counts_elsewhere(syscalls, name);
    g_autofree char *before = finding->detail;
    g_autofree char *others = counts_text(&elsewhere, syscalls->calls);
    bool is_one = elsewhere.count == 1;
    if (elsewhere.count > 0)
        finding->detail = g_strdup_printf("%s on this thread; %s on others (gate with `total%s%s`)",
                                          finding->observed, others, is_one ? "." : "",
                                          is_one ? elsewhere.entries[0].name : "");
    else
        finding->detail = g_strconcat(
            before,
            result_why_unknown(finding->result, "total") ? "; unknown on other threads" : "", NULL);
    tally_clear(&elsewhere);
}

/* The C library's open() makes openat, and its stat() newfstatat or statx. */
static void mention_namesake(struct finding *finding, const struct rule *rule)
{
    g_autoptr(GArray) made = tally_sorted(finding->names);
    for (guint i = 0; i < made->len; i++) {
        const char *name = g_array_index(made, struct tally_entry, i).name;
        if (strstr(name, rule->name)) {
            g_autofree char *before = finding->detail;
            finding->detail = g_strdup_printf("%s%sdid you mean `%s.%s`?", before ? before : "",
                                              before ? "; " : "", rule->metric->name, name);
            return;
        }
    }
}

/* Whether the system calls that may be the runtime's could give the rule another outcome. */
static bool rests_on_unattributed(const struct rule *rule, const struct result *result,
                                  double known)
{
    if (rule->metric != &metrics[METRIC_SYSCALLS])
        return false;
    const struct tally *doubtful = &result->syscalls->unattributed;
    double most = known + (rule->name ? tally_get(doubtful, rule->name) : tally_total(doubtful));
    unsigned ends = exact_relation(known, rule->value) | exact_relation(most, rule->value);
    unsigned possible = ends == (BELOW | ABOVE) ? ends | EQUAL : ends;
    return rule_allows(rule, possible) && (possible & ~rule->relations) != 0;
}

/* An operation that is submitted through io_uring does a system call's work without being one. */
static bool may_hide_in_ring(const struct rule *rule, const struct result *result, double seen)
{
    if (rule->metric != &metrics[METRIC_TOTAL] || !rule->name || seen > 0)
        return false;
    const struct tally *names = &result->syscalls->total.by_name;
    return tally_get(names, "io_uring_enter") + tally_get(names, "io_uring_setup") > 0;
}

static void judge_repeatable(struct finding *finding, const struct rule *rule,
                             const GPtrArray *rules)
{
    const struct result *result = finding->result;
    g_autoptr(GHashTable) named =
        rule_is_about_others(rule) ? names_with_rules(rules, result) : NULL;
    struct tally under = repeatable_under(rule, result, named);
    finding->value = tally_total(&under);
    if (isnan(finding->value)) {
        tally_clear(&under);
        finding->detail =
            g_strdup(!rule_is_about_sleeps(rule)
                         ? "the report doesn't tell which waits ran into their timeout"
                     : result->sleeps ? UNPLACED_REASON
                                      : "the report doesn't tell which waits were sleeps");
        return;
    }
    finding->names = metric_read(rule->metric, result).by_name;
    finding->observed = g_strdup(figure_count(finding->value, 1).text);
    if (under.count > 0 && (!rule->name || named))
        finding->detail = counts_text(&under, 1);
    tally_clear(&under);
    finding->outcome = rule_allows_value(rule, finding->value)        ? OUTCOME_PASSED
                       : repeatable_miss_is_sure(rule, result, named) ? OUTCOME_FAILED
                                                                      : OUTCOME_UNSTEADY;
    if (finding->outcome != OUTCOME_UNSTEADY)
        return;
    g_autofree char *before = finding->detail;
    finding->detail = g_strdup_printf(
        "%s%sit takes %d runs to tell whether that repeats, and the report has %u",
        before ? before : "", before ? "; " : "", MOST_RUNS, result->command->runs->count);
}

/* Chance excuses no miss of a whole number: each system call above it was seen. */
static int order_against(const struct rule *rule, struct count count)
{
    struct count_change change = count_compare(count_exactly(rule->value), count);
    return change.kind == CHANGE_WITHIN_CHANCE && !count_is_whole(rule->value) ? 0 : change.order;
}

/* A rate that keeps moving can't be held to a figure, but does show that there are some; and the
 * even names beside it may break the rule by themselves. */
static bool may_hold_in_another_run(const struct rule *rule, const struct result *result,
                                    struct count count)
{
    struct count_change change = count_compare(count_exactly(rule->value), count);
    if (rule->value == 0 || !count_is_unsteady(count) ||
        (change.order != 0 && change.kind != CHANGE_WITHIN_MOVEMENT))
        return false;
    int even = order_against(rule, metric_even_part(rule->metric, result, rule->name));
    return rule_allows(rule, even > 0 ? ABOVE : even == 0 ? EQUAL | ABOVE : BELOW | EQUAL | ABOVE);
}

/* Leaves unknown a rule that more work could turn. */
static void judge_unknown_total(struct finding *finding, struct rule rule)
{
    rule.metric = &metric_total_at_least;
    struct count seen = metric_count(rule.metric, finding->result, rule.name);
    if (!(seen.value > 0))
        return;
    seen.most = seen.value;
    int order = order_against(&rule, seen);
    unsigned possible = order > 0 ? ABOVE : order == 0 ? EQUAL | ABOVE : BELOW | EQUAL | ABOVE;
    if (rule_allows(&rule, possible) ? (possible & ~rule.relations) != 0
                                     : may_hold_in_another_run(&rule, finding->result, seen))
        return;
    decide(finding, &rule, possible);
    finding->value = seen.value;
    finding->names = metric_read(rule.metric, finding->result).by_name;
    finding->observed = g_strconcat("at least ", figure_count(seen.value, seen.calls).text, NULL);
    g_free(finding->detail);
    finding->detail = counts_text(finding->names, seen.calls);
}

static void judge_metric(struct finding *finding, const struct rule *rule, const GPtrArray *rules)
{
    const struct metric *metric = rule->metric;
    struct count count = metric_count(metric, finding->result, rule->name);
    if (isnan(count.value)) {
        finding->detail = g_strdup(metric_why_unknown(metric, finding->result));
        if (metric == &metrics[METRIC_TOTAL])
            judge_unknown_total(finding, *rule);
        return;
    }
    if (rule_reads_runs(rule)) {
        judge_repeatable(finding, rule, rules);
        return;
    }
    if (rests_on_unattributed(rule, finding->result, count.value)) {
        explain_unknown(finding, "unattributed", NULL, "some system calls could not be attributed");
        return;
    }
    if (may_hide_in_ring(rule, finding->result, count.value)) {
        finding->detail = g_strdup_printf("io_uring may do that work, and its operations are no "
                                          "system calls; turn it off, or gate on `syscalls.%s`",
                                          rule->name);
        return;
    }
    struct reading reading = metric_read(metric, finding->result);
    bool is_accounted = metric->uses & METRIC_ACCOUNTS;
    finding->value = count.value;
    finding->names = reading.by_name;
    finding->observed =
        g_strdup((reading.by_name || is_accounted ? figure_count(count.value, count.calls)
                                                  : figure_plain(count.value))
                     .text);
    if (row_is_command(finding->result))
        finding->detail = reading.by_name && !rule->name ? counts_text(reading.by_name, 1) : NULL;
    else if (reading.varies)
        name_syscalls(finding, reading.by_name);
    else if (reading.by_name && reading.by_name->count)
        finding->detail = counts_text(reading.by_name, 1);
    else if (is_accounted && count.value == 0 && count.calls > 0)
        finding->detail = g_strdup_printf("none in %s calls", figure_whole(count.calls).text);

    count.most = count.value; /* what it might reach doesn't meet a rule that asks for more */
    /* A sleep is no switch if the machine holds the thread up until its time is over. */
    bool by_chance =
        g_str_equal(metric->name, "switches") && count_falls_short_by_chance(count, rule->value);
    decide(finding, rule, relation_of(by_chance ? 0 : order_against(rule, count)));
    if (finding->outcome == OUTCOME_FAILED && may_hold_in_another_run(rule, finding->result, count))
        finding->outcome = OUTCOME_UNSTEADY;
    if (finding->outcome == OUTCOME_PASSED && metric == &metrics[METRIC_SYSCALLS] &&
        !row_is_command(finding->result))
        mention_elsewhere(finding, rule->name);
    if (finding->outcome == OUTCOME_PASSED && rule->name && count.value == 0)
        mention_namesake(finding, rule);
}

static void judge_path(struct finding *finding, const struct rule *rule)
{
    const struct result *result = finding->result;
    if (result->path == PATH_UNKNOWN) {
        explain_unknown(finding, "path", result->syscalls ? "vdso" : "syscalls",
                        result->syscalls ? "use of the vDSO was not observed"
                                         : "system calls were not counted");
        return;
    }
    finding->observed = g_strdup(path_name(result->path));
    if (result->syscalls && result->syscalls->by_name.count)
        name_syscalls(finding, &result->syscalls->by_name);
    decide(finding, rule, exact_relation(result->path, rule->value));
}

static void judge_cache(struct finding *finding, const struct rule *rule)
{
    const struct result *result = finding->result;
    bool asks_stale = rule->field == FIELD_STALE;
    enum truth truth = asks_stale ? row_stale(result) : row_cached(result);
    if (truth == UNKNOWN) {
        const struct topic *topic = topic_named(id_split(result->id).topic);
        if (!topic || !topic->cacheable)
            finding->detail = g_strdup("this topic has no caching verdict");
        else if (asks_stale)
            explain_unknown(finding, "stale", "cache", "no change was tested");
        else
            explain_unknown(finding, "cache", "syscalls", "caching was not observed");
        return;
    }
    finding->observed = g_strdup(truth_name(truth));
    if (asks_stale && truth == YES)
        finding->detail = g_strdup_printf("after %.80s", result->cache->stale_after);
    else if (!asks_stale && result->syscalls && result->syscalls->by_name.count)
        name_syscalls(finding, &result->syscalls->by_name);
    decide(finding, rule, exact_relation(truth, rule->value));
}

static const char *why_no_ratio(const struct result *result)
{
    if (!result->time)
        return "it was not timed";
    struct id_parts parts = id_split(result->id);
    bool leads_topic = g_str_equal(parts.topic, "eval") ? g_str_equal(parts.variant, "1")
                                                        : id_is_c_reference(result->id);
    return leads_topic ? "it is the reference, and nothing was timed against it"
                       : "no reference was timed beside it";
}

static void judge_ratio(struct finding *finding, const struct rule *rule, enum standing standing)
{
    const struct result *result = finding->result;
    const struct ratio *ratio = result->ratio;
    if (!ratio && result->time && standing != NO_REFERENCE) {
        finding->value = 1;
        finding->observed = g_strdup("1");
        finding->detail = g_strdup("the reference itself");
        decide(finding, rule, exact_relation(1, rule->value));
        if (standing == SPARED_REFERENCE)
            finding->outcome = OUTCOME_PASSED;
    } else if (!ratio) {
        explain_unknown(finding, "ratio", "time", why_no_ratio(result));
    } else if (isnan(ratio->low) || isnan(ratio->high)) {
        finding->detail = g_strdup(result->time && result->time->samples_ns->len >= 6
                                       ? "a ratio has no interval where a time had not settled"
                                       : "a ratio has no interval below 6 rounds");
    } else {
        finding->value = ratio->median;
        finding->observed = g_strdup_printf("%.3f", ratio->median);
        finding->detail = g_strdup_printf("%.3f .. %.3f to %s", ratio->low, ratio->high, ratio->to);
        unsigned ends =
            exact_relation(ratio->low, rule->value) | exact_relation(ratio->high, rule->value);
        decide(finding, rule, ends == (BELOW | ABOVE) ? ends | EQUAL : ends);
    }
}

static void judge_time(struct finding *finding, const struct rule *rule)
{
    const struct timing *time = finding->result->time;
    if (!time) {
        explain_unknown(finding, "time", NULL, "it was not timed");
        return;
    }
    finding->value = time->median_ns;
    finding->observed = g_strdup(figure_ns(time->median_ns).text);
    finding->detail =
        g_strdup_printf("%s .. %s", figure_ns(time->min_ns).text, figure_ns(time->max_ns).text);
    decide(finding, rule, exact_relation(time->median_ns, rule->value));
}

static void judge(struct finding *finding, const struct rule *rule, const GPtrArray *rules,
                  enum standing standing)
{
    switch (rule->field) {
    case FIELD_METRIC:
        judge_metric(finding, rule, rules);
        break;
    case FIELD_PATH:
        judge_path(finding, rule);
        break;
    case FIELD_CACHED:
    case FIELD_STALE:
        judge_cache(finding, rule);
        break;
    case FIELD_RATIO:
        judge_ratio(finding, rule, standing);
        break;
    case FIELD_NS:
        judge_time(finding, rule);
        break;
    }
}

struct finding *finding_new(const struct rule *rule, const GPtrArray *rules,
                            const struct report *report, const struct result *result,
                            enum standing standing)
{
    struct finding *finding = g_new(struct finding, 1);
    *finding = (struct finding){
        .pattern = g_strdup(rule->pattern),
        .rule = g_strdup(rule->text),
        .file = g_strdup(rule->file),
        .line = rule->line,
        .result = result,
        .probe = row_name(result->id, row_cpu(report, result)),
        .outcome = OUTCOME_UNKNOWN,
        .value = NAN,
    };
    if (row_ended_well(result))
        judge(finding, rule, rules, standing);
    else
        finding->detail = g_strconcat(row_status_word(result), ": ", result->reason, NULL);
    return finding;
}

void finding_free(void *data)
{
    struct finding *finding = data;
    g_free(finding->pattern);
    g_free(finding->rule);
    g_free(finding->file);
    g_free(finding->probe);
    g_free(finding->observed);
    g_free(finding->detail);
    g_clear_pointer(&finding->within_budget, g_hash_table_unref);
    g_free(finding);
}
