#include "gate/saved_check.h"

#include "gate/finding.h"
#include "report/json_cursor.h"
#include "report/json_values.h"
#include "report/rows.h"

static GHashTable *results_by_name(const struct report *report)
{
    GHashTable *results = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < report->results->len; i++) {
        struct result *result = report->results->pdata[i];
        g_hash_table_insert(results, row_name(result->id, result->cpu), result);
    }
    return results;
}

static enum outcome read_outcome(const struct cursor *at)
{
    const char *name = cursor_text(at, REQUIRED);
    for (enum outcome outcome = 0; outcome < OUTCOMES; outcome++)
        if (g_strcmp0(name, outcome_name(outcome)) == 0)
            return outcome;
    cursor_fail(at, "is no outcome");
    return OUTCOME_UNKNOWN;
}

/* The system calls behind a finding are one of its result's tallies. */
static const struct tally *read_names(const struct cursor *at, const struct result *result)
{
    for (const struct metric *metric = metrics; result->syscalls && metric->name; metric++) {
        const struct tally *names = metric_read(metric, result).by_name;
        json_auto_t *json = tally_json(names);
        if (json_equal(json, at->value))
            return names;
    }
    return NULL;
}

static void read_finding(const struct cursor *at, const struct report *report, GHashTable *results,
                         struct check *check)
{
    const char *id = cursor_text(MEMBER(at, "id"), REQUIRED);
    g_autofree char *name = id ? row_name(id, cursor_whole(MEMBER(at, "cpu"), OPTIONAL)) : NULL;
    const struct result *result = name ? g_hash_table_lookup(results, name) : NULL;
    if (!result) {
        cursor_fail(at, "is about no result of the report");
        return;
    }
    int line = cursor_whole(MEMBER(at, "line"), OPTIONAL);
    struct finding finding = {
        .pattern = g_strdup(cursor_text(MEMBER(at, "pattern"), OPTIONAL)),
        .rule = g_strdup(cursor_text(MEMBER(at, "rule"), REQUIRED)),
        .file = g_strdup(cursor_text(MEMBER(at, "file"), OPTIONAL)),
        .line = (unsigned)MAX(line, 0),
        .result = result,
        .probe = row_name(result->id, row_cpu(report, result)),
        .outcome = read_outcome(MEMBER(at, "outcome")),
        .observed = g_strdup(cursor_text(MEMBER(at, "observed"), OPTIONAL)),
        .value = cursor_number(MEMBER(at, "value"), OPTIONAL),
        .detail = g_strdup(cursor_text(MEMBER(at, "detail"), OPTIONAL)),
        .names = read_names(MEMBER(at, "by_name"), result),
    };
    check->totals[finding.outcome]++;
    g_ptr_array_add(check->findings, g_memdup2(&finding, sizeof finding));
}

struct check *saved_check_read(const struct report *report, GError **error)
{
    GError *fault = NULL;
    const struct cursor top = {.fault = &fault};
    const struct cursor saved = {report->saved_check, &top, "check", 0, &fault};
    const struct cursor findings = cursor_member(&saved, "findings");
    struct check *check = g_new0(struct check, 1);
    check->findings = g_ptr_array_new_with_free_func(finding_free);
    if (cursor_has(&saved, JSON_OBJECT, OPTIONAL) && cursor_has(&findings, JSON_ARRAY, REQUIRED)) {
        g_autoptr(GHashTable) results = results_by_name(report);
        for (size_t i = 0; i < json_array_size(findings.value) && !fault; i++)
            read_finding(ITEM(&findings, i), report, results, check);
    }
    if (!fault && check->findings->len > 0) {
        check_relate_findings(check);
        return check;
    }
    if (fault)
        g_propagate_error(error, fault);
    check_free(check);
    return NULL;
}
