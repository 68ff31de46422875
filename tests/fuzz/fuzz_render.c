/* The input is a saved report. One that is read is shown in every view and format. */
#include "compare/compare.h"
#include "compare/merge.h"
#include "fuzz.h"
#include "gate/check.h"
#include "gate/rule.h"
#include "gate/saved_check.h"
#include "render/annotations.h"
#include "render/text.h"
#include "report/json.h"

#include <string.h>

static void assert_harmless(const GString *text)
{
    g_assert(g_utf8_validate(text->str, (gssize)text->len, NULL) && !strstr(text->str, "##["));
    for (const char *at = text->str; *at; at = g_utf8_next_char(at))
        g_assert(*at == '\n' || (*at == '\r' && at[1] == '\n') ||
                 !character_acts(g_utf8_get_char(at)));
}

static void show(const struct view *view, unsigned columns)
{
    for (const struct format *format = formats; format->name; format++) {
        if (!(format->views & view->kind))
            continue;
        g_autoptr(GString) text = render(format, view, &(struct style){.unicode = true});
        assert_harmless(text);
    }
    g_autoptr(GString) narrow =
        render(format_named("table"), view, &(struct style){.columns = columns});
    g_assert(g_str_is_ascii(narrow->str));
    g_autoptr(GString) annotations = g_string_new(NULL);
    render_annotations(annotations, view, g_strdup);
    assert_harmless(annotations);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct report *report = report_from_text((const char *)data, size, NULL);
    if (!report)
        return 0;
    unsigned columns = 40 + size % 100;
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_free);
    g_ptr_array_add(rules, rule_parse("syscalls == 0", NULL));
    struct check *check = check_report(report, rules);
    show(&(struct view){.kind = VIEW_RUN, .report = report, .matrix = true}, columns);
    show(&(struct view){.kind = VIEW_RUN, .report = report, .check = check}, columns);
    show(&(struct view){.kind = VIEW_CHECK, .report = report, .check = check}, columns);
    check_free(check);
    check = saved_check_read(report, NULL);
    if (check)
        show(&(struct view){.kind = VIEW_CHECK, .report = report, .check = check}, columns);
    check_free(check);

    struct report *empty = report_new();
    g_autoptr(GPtrArray) reports = g_ptr_array_new();
    g_ptr_array_add(reports, report);
    g_ptr_array_add(reports, report);
    g_ptr_array_add(reports, empty);
    for (guint i = 1; i < reports->len; i++) {
        struct comparison *comparison = compare_reports(report, "a", reports->pdata[i], "b", 0);
        show(&(struct view){.kind = VIEW_COMPARISON, .comparison = comparison}, columns);
        comparison_free(comparison);
    }
    struct merge *merge = merge_reports(reports, (char *[]){"a", "b", "c"}, NULL);
    show(&(struct view){.kind = VIEW_MERGE, .merge = merge}, columns);
    merge_free(merge);
    report_free(empty);
    report_free(report);
    return 0;
}
