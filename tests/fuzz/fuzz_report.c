/* The input is a saved report. One that is read is also written, read again, and judged. */
#include "base/textfile.h"
#include "compare/compare.h"
#include "compare/merge.h"
#include "fuzz.h"
#include "gate/check.h"
#include "gate/rule.h"
#include "gate/starter.h"
#include "report/json.h"

static struct report *saved_and_read(const struct report *report)
{
    json_t *json = report_to_json(report);
    char *text = json_dumps(json, JSON_REAL_PRECISION(15));
    struct report *again = report_from_text(text, strlen(text), NULL);
    g_assert(again && again->results->len == report->results->len);
    free(text);
    json_decref(json);
    return again;
}

static void check(const struct report *report)
{
    static const char *const texts[] = {
        "syscalls == 1/64", "first_call.read < 2", "path != user",     "cached == true",
        "stale == false",   "ratio <= 1.1",        "instructions > 9", "ns < 200",
    };
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_free);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_ptr_array_add(rules, rule_parse(texts[i], NULL));
    struct check *made = check_report(report, rules);
    for (guint i = 0; i < made->findings->len; i++) {
        const struct finding *finding = made->findings->pdata[i];
        g_assert(finding->outcome == OUTCOME_UNKNOWN ? finding->detail : finding->observed);
    }
    check_free(made);
    g_autoptr(GPtrArray) starters = starters_of(report);
    g_free(starter_rules(starters));
}

static void hold_side_by_side(struct report *report, struct report *again)
{
    struct comparison *comparison = compare_reports(report, "a", report, "b", 0);
    g_assert(comparison->differences->len == 0 && comparison->changes->len == 0);
    comparison_free(comparison);

    struct report *empty = report_new();
    comparison_free(compare_reports(report, "a", empty, "b", 0));
    g_autoptr(GPtrArray) reports = g_ptr_array_new();
    g_ptr_array_add(reports, report);
    g_ptr_array_add(reports, again);
    g_ptr_array_add(reports, empty);
    merge_free(merge_reports(reports, (char *[]){"a", "b", "c"}, NULL));
    report_free(empty);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
    g_autoptr(GError) error = NULL;
    struct report *report =
        textfile_decode(text, &error) ? report_from_text(text->str, text->len, &error) : NULL;
    if (!report) {
        g_assert(error && error->code == EXIT_USAGE);
        return 0;
    }
    g_assert(!error);
    struct report *again = saved_and_read(report);
    check(report);
    hold_side_by_side(report, again);
    report_free(again);
    report_free(report);
    return 0;
}
