#include "gate/check.h"

#include "base/intern.h"
#include "gate/finding.h"
#include "gate/row_index.h"
#include "report/id.h"

enum { MOST_FINDINGS = 200000 };

static const GPtrArray *rows_for(struct row_index *index, const struct rule *rule)
{
    return row_index_select(index, rule->pattern ? rule->pattern : "*");
}

bool check_can_judge(const struct report *report, const GPtrArray *rules, GError **error)
{
    struct row_index *index = row_index_new(report);
    size_t findings = 0;
    bool can = true;
    for (guint i = 0; can && i < rules->len; i++) {
        const struct rule *rule = rules->pdata[i];
        guint selected = rows_for(index, rule)->len;
        findings += selected;
        if (selected == 0)
            can = fail(error, EXIT_USAGE, "'%s' selects nothing in the report", rule->pattern);
        else if (findings > MOST_FINDINGS)
            can = fail(error, EXIT_USAGE, "the rules select more than %d results in all",
                       MOST_FINDINGS);
        if (!can)
            rule_blame(rule, error);
    }
    row_index_free(index);
    return can;
}

/* The ids that some result has its ratio to. */
static GHashTable *references_of(const struct report *report)
{
    GHashTable *references = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        if (result->ratio)
            g_hash_table_add(references, result->ratio->to);
    }
    return references;
}

/* A C probe alone in its topic is a reference too, but only where the report has some ratio: a
 * ratio rule must not pass on a report without any. */
static bool is_reference(GHashTable *references, const struct result *result)
{
    return g_hash_table_contains(references, result->id) ||
           (g_hash_table_size(references) && id_is_c_reference(result->id));
}

static bool selects_only_references(const struct rule *rule, const GPtrArray *rows,
                                    GHashTable *references)
{
    for (guint i = 0; i < rows->len; i++) {
        const struct result *result = rows->pdata[i];
        if (rule_is_about(rule, result) && (result->ratio || !is_reference(references, result)))
            return false;
    }
    return true;
}

void check_relate_findings(struct check *check)
{
    g_autoptr(GHashTable) by_result = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < check->findings->len; i++) {
        struct finding *finding = check->findings->pdata[i];
        if (!finding->result->command)
            continue;
        GHashTable *names = g_hash_table_lookup(by_result, finding->result);
        g_clear_pointer(&finding->within_budget, g_hash_table_unref);
        finding->within_budget = names ? g_hash_table_ref(names) : g_hash_table_new(NULL, NULL);
        g_hash_table_insert(by_result, (void *)finding->result, finding->within_budget);
        struct rule *rule = rule_parse(finding->rule, NULL);
        if (rule && rule->name) {
            char *name = (char *)intern(rule->name);
            bool is_kept = finding->outcome == OUTCOME_PASSED && !rule_allows(rule, ABOVE);
            if (is_kept || !g_hash_table_contains(finding->within_budget, name))
                g_hash_table_insert(finding->within_budget, name, GINT_TO_POINTER(is_kept));
        }
        rule_free(rule);
    }
}

struct check *check_report(const struct report *report, const GPtrArray *rules)
{
    struct check *check = g_new0(struct check, 1);
    check->findings = g_ptr_array_new_with_free_func(finding_free);
    struct row_index *index = row_index_new(report);
    g_autoptr(GHashTable) references = references_of(report);
    for (guint i = 0; i < rules->len; i++) {
        const struct rule *rule = rules->pdata[i];
        const GPtrArray *rows = rows_for(index, rule);
        enum standing of_references =
            selects_only_references(rule, rows, references) ? JUDGED_REFERENCE : SPARED_REFERENCE;
        for (guint row = 0; row < rows->len; row++) {
            const struct result *result = rows->pdata[row];
            if (!rule_is_about(rule, result))
                continue;
            struct finding *finding =
                finding_new(rule, rules, report, result,
                            is_reference(references, result) ? of_references : NO_REFERENCE);
            check->totals[finding->outcome]++;
            g_ptr_array_add(check->findings, finding);
        }
    }
    row_index_free(index);
    check_relate_findings(check);
    return check;
}

enum exit_status check_status(const struct check *check)
{
    if (check && check->totals[OUTCOME_UNKNOWN])
        return EXIT_FAULT;
    if (check && check->totals[OUTCOME_FAILED])
        return EXIT_GATE;
    return check && check->totals[OUTCOME_UNSTEADY] ? EXIT_FAULT : EXIT_DONE;
}

void check_free(struct check *check)
{
    if (!check)
        return;
    g_ptr_array_unref(check->findings);
    g_free(check);
}

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {"passed", "unsteady", "failed", "unknown"};
    return names[outcome];
}
