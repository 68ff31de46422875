#include "gate/finding.h"

#include "report/counts.h"
#include "report/figure.h"
#include "report/id.h"
#include "report/rates.h"
#include "report/rows.h"
#include "report/topic.h"

#include <math.h>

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

static void name_syscalls(struct finding *finding, const struct syscalls *syscalls)
{
    finding->names = &syscalls->by_name;
    finding->detail = syscalls->by_name.count
                          ? counts_text(&syscalls->by_name, syscalls->calls)
                          : g_strdup_printf("none in %s calls", figure_whole(syscalls->calls).text);
}

/* A rate that keeps moving can't be held to a figure. It does show that there are system calls,
 * and unless they are a scheduler's, it doesn't account for a whole further one in every call. */
static bool movement_excuses(const struct finding *finding, const struct rule *rule)
{
    bool within_one = fabs(finding->value - rule->value) < 1 && !count_is_whole(finding->value);
    return count_is_unsteady(finding->result) && rule->value > 0 &&
           (within_one || (rule->name && is_schedulers(rule->name)));
}

static void judge_count(struct finding *finding, const struct rule *rule)
{
    const struct syscalls *syscalls = finding->result->syscalls;
    if (!syscalls) {
        explain_unknown(finding, "syscalls", NULL, "system calls were not counted");
        return;
    }
    double total = syscalls->per_call;
    if (rule->field == FIELD_FIRST_CALL) {
        finding->names = &syscalls->first_call;
        finding->detail = finding->names->count ? counts_text(finding->names, 1) : NULL;
        total = tally_total(finding->names);
    } else {
        name_syscalls(finding, syscalls);
    }
    finding->value = rule->name ? tally_get(finding->names, rule->name) : total;
    finding->observed = g_strdup(figure_count(finding->value, syscalls->calls).text);
    /* Chance excuses no miss of a whole number: each system call above it was seen. */
    bool by_chance =
        !count_is_whole(rule->value) &&
        count_within_chance(finding->value, rule->value, finding->result, finding->result);
    int order = by_chance ? 0 : count_compare(finding->value, rule->value, syscalls->calls);
    decide(finding, rule, relation_of(order));
    if (finding->outcome == OUTCOME_FAILED && movement_excuses(finding, rule))
        finding->outcome = OUTCOME_UNSTEADY;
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
        name_syscalls(finding, result->syscalls);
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
        name_syscalls(finding, result->syscalls);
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
        finding->detail = g_strdup("a ratio has no interval below 6 rounds");
    } else {
        finding->value = ratio->median;
        finding->observed = g_strdup_printf("%.3f", ratio->median);
        finding->detail = g_strdup_printf("%.3f .. %.3f to %s", ratio->low, ratio->high, ratio->to);
        unsigned ends =
            exact_relation(ratio->low, rule->value) | exact_relation(ratio->high, rule->value);
        decide(finding, rule, ends == (BELOW | ABOVE) ? ends | EQUAL : ends);
    }
}

static void judge_instructions(struct finding *finding, const struct rule *rule)
{
    const struct detail *detail = finding->result->detail;
    if (!detail || isnan(detail->instructions)) {
        explain_unknown(finding, "instructions", "detail",
                        "instructions were not counted, which takes --detail");
        return;
    }
    finding->value = detail->instructions;
    finding->observed = g_strdup(figure_plain(finding->value).text);
    decide(finding, rule, relation_of(count_compare(finding->value, rule->value, NAN)));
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

static void judge(struct finding *finding, const struct rule *rule, enum standing standing)
{
    switch (rule->field) {
    case FIELD_SYSCALLS:
    case FIELD_FIRST_CALL:
        judge_count(finding, rule);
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
    case FIELD_INSTRUCTIONS:
        judge_instructions(finding, rule);
        break;
    case FIELD_NS:
        judge_time(finding, rule);
        break;
    }
}

struct finding *finding_new(const struct rule *rule, const struct report *report,
                            const struct result *result, enum standing standing)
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
    if (result->status == STATUS_OK)
        judge(finding, rule, standing);
    else
        finding->detail = g_strconcat(status_name(result->status), ": ", result->reason, NULL);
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
    g_free(finding);
}
