/* JUnit's XML, in the shape that GitLab, Jenkins and the GitHub actions all read. */
#include "base/clock.h"
#include "base/tables.h"
#include "compare/merge.h"
#include "render/probe_changes.h"
#include "render/render.h"
#include "render/site_rows.h"
#include "render/text.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/rows.h"

#include <math.h>

enum { LINES_TOLD = 5 };

enum ending { PASSES, FAILS, ERRS, SKIPS, ENDINGS };

struct test {
    const char *name;
    enum ending ending;
    const char *words; /* why it didn't pass, or what was seen */
    double seconds;
    const char *file;
    unsigned line;
};

struct suite {
    const char *kind, *label;
    GString *cases;
    GHashTable *uses; /* of each name: readers drop a case whose name came before */
    unsigned counts[ENDINGS];
    double seconds;
};

static struct suite suite_new(const char *kind, const char *label)
{
    return (struct suite){kind, label, g_string_new(NULL), uses_new(), {0}, 0};
}

static void append_attribute(GString *out, const char *name, const char *value)
{
    g_string_append_printf(out, " %s=\"", name);
    append_xml(out, value);
    g_string_append_c(out, '"');
}

/* With the label in it, the jobs of a matrix don't hide each other's cases. */
static void append_suite_name(GString *out, const char *attribute, const struct suite *suite)
{
    g_autofree char *name = g_strjoin(".", "callcost", suite->kind, suite->label, NULL);
    append_attribute(out, attribute, name);
}

static void add_test(struct suite *suite, const struct test *test)
{
    static const char *const elements[] = {"system-out", "failure", "error", "skipped"};
    GString *out = suite->cases;
    unsigned use = uses_add(suite->uses, test->name);
    g_autofree char *name =
        use > 1 ? g_strdup_printf("%s (%u)", test->name, use) : g_strdup(test->name);
    append_suite_name(g_string_append(out, "    <testcase"), "classname", suite);
    append_attribute(out, "name", name);
    g_string_append_printf(out, " time=\"%.6f\"", test->seconds);
    if (test->file) {
        append_attribute(out, "file", test->file);
        g_string_append_printf(out, " line=\"%u\"", test->line);
    }
    g_string_append_printf(out, ">\n      <%s", elements[test->ending]);
    if (test->ending != PASSES)
        append_attribute(out, "message", test->words);
    append_xml(g_string_append_c(out, '>'), test->words);
    g_string_append_printf(out, "</%s>\n    </testcase>\n", elements[test->ending]);
    suite->counts[test->ending]++;
    suite->seconds += test->seconds;
}

static void end_suite(GString *out, struct suite *suite)
{
    const unsigned *counts = suite->counts;
    append_suite_name(g_string_append(out, "  <testsuite"), "name", suite);
    g_string_append_printf(
        out,
        " tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\" time=\"%.6f\">\n%s"
        "  </testsuite>\n",
        counts[PASSES] + counts[FAILS] + counts[ERRS] + counts[SKIPS], counts[FAILS], counts[ERRS],
        counts[SKIPS], suite->seconds, suite->cases->str);
    g_string_free(suite->cases, TRUE);
    g_hash_table_unref(suite->uses);
}

static double seconds_timed(const struct timing *time)
{
    double seconds =
        time ? time->median_ns * time->calls * time->samples_ns->len / NS_PER_SECOND : 0;
    return isfinite(seconds) ? seconds : 0;
}

static void append_costliest(GString *words, const struct result *result)
{
    g_autoptr(GPtrArray) rows = site_rows(result, &(struct listing){.top = LINES_TOLD}, 0).rows;
    for (guint i = 0; i < rows->len; i++) {
        const struct site_row *row = rows->pdata[i];
        append_item(words, "\n", "%s %s%s%s", figure_time(cost_in(row->cost, UNIT_TIME)).text,
                    row->syscall, *row->where ? " at " : "", row->where);
    }
}

static void append_results(GString *out, const struct report *report, const char *label)
{
    static const enum ending endings[] = {
        [STATUS_OK] = PASSES, [STATUS_SKIPPED] = SKIPS, [STATUS_FAILED] = ERRS};
    struct suite suite = suite_new("probes", label);
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        g_autofree char *name = row_name(result->id, row_cpu(report, result));
        g_autofree char *seen = result_words(result);
        g_autoptr(GString) words = g_string_new(NULL);
        g_string_printf(words, "%s: %s", result->call, seen);
        for (guint k = 0; result->waste && k < result->waste->len; k++) {
            const struct waste *waste = result->waste->pdata[k];
            append_item(words, "\n", "%s: %s", waste->code, waste->message);
        }
        if (row_has_unit(result, UNIT_TIME))
            append_costliest(words, result);
        add_test(&suite, &(struct test){name, endings[result->status], words->str,
                                        seconds_timed(result->time), NULL, 0});
    }
    end_suite(out, &suite);
}

static void append_findings(GString *out, const struct check *check, const char *label)
{
    static const enum ending endings[] = {[OUTCOME_PASSED] = PASSES,
                                          [OUTCOME_UNSTEADY] = ERRS,
                                          [OUTCOME_FAILED] = FAILS,
                                          [OUTCOME_UNKNOWN] = ERRS};
    struct suite suite = suite_new("rules", label);
    for (guint i = 0; i < check->findings->len; i++) {
        const struct finding *finding = check->findings->pdata[i];
        g_autofree char *name = g_strjoin(": ", finding->probe, finding->rule, NULL);
        g_autofree char *words = finding_words(finding);
        add_test(&suite, &(struct test){name, endings[finding->outcome], words, 0, finding->file,
                                        finding->line});
    }
    end_suite(out, &suite);
}

static void add_plain_test(struct suite *suite, const char *name, enum ending ending,
                           const char *words)
{
    add_test(suite, &(struct test){.name = name, .ending = ending, .words = words});
}

static void add_story(struct suite *suite, const struct probe_changes *changed)
{
    g_autoptr(GString) words = g_string_new(NULL);
    bool skips = changed->gap && !changed->fails;
    if (skips)
        g_string_printf(words, "not compared: %s", changed->gap);
    if (changed->words->len > 0)
        append_item(words, "\n", "%s", changed->words->str);
    enum ending ending = changed->fails       ? FAILS
                         : changed->is_untold ? ERRS
                         : skips              ? SKIPS
                                              : PASSES;
    add_plain_test(suite, changed->probe, ending, words->len ? words->str : "no change");
}

/* A case for each probe, so that its name is the same whatever changed. A warning is a skipped
 * case, since readers show the words of those and hide a passed case's. */
static void append_comparison(GString *out, const struct comparison *comparison)
{
    struct suite suite = suite_new("compare", comparison->after->label);
    g_autofree char *differences = differences_words(comparison);
    if (*differences)
        add_plain_test(&suite, DIFFERENCES_TITLE, PASSES, differences);
    g_autoptr(GPtrArray) probes = changes_by_probe(comparison);
    for (guint i = 0; i < probes->len; i++)
        add_story(&suite, probes->pdata[i]);
    for (guint i = 0; i < comparison->warnings->len; i++) {
        const struct warning *warning = comparison->warnings->pdata[i];
        g_autofree char *name = g_strdup_printf("warning (%s)", warning->code);
        g_autofree char *words = warning_words(warning);
        add_plain_test(&suite, name, SKIPS, words);
    }
    end_suite(out, &suite);
}

/* A merge is no gate, so an odd one out is a skipped case and not a failure. */
static void append_odd_ones(GString *out, const struct merge *merge)
{
    struct suite suite = suite_new("odd", NULL);
    for (guint r = 0; r < merge->rows->len; r++) {
        const struct merge_row *row = merge->rows->pdata[r];
        for (guint i = 0; i < merge->columns->len; i++) {
            const struct merge_column *column = merge->columns->pdata[i];
            g_autofree char *how = odd_words(row, &row->cells[i], &row->cells[i]);
            if (!how)
                continue;
            g_autofree char *name = g_strdup_printf("%s is odd in %s", row->probe, column->label);
            add_plain_test(&suite, name, SKIPS, how);
        }
    }
    if (suite.counts[SKIPS] == 0)
        add_plain_test(&suite, "odd ones out", PASSES, "none");
    end_suite(out, &suite);
}

static void append_merge(GString *out, const struct merge *merge)
{
    append_odd_ones(out, merge);
    for (guint i = 0; i < merge->columns->len; i++) {
        const struct merge_column *column = merge->columns->pdata[i];
        append_results(out, column->report, column->label);
    }
}

void render_junit(GString *out, const struct view *view, const struct style *style)
{
    (void)style;
    g_string_append(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    if (view->kind == VIEW_RUN)
        append_results(out, view->report, view->report->label);
    if (view->kind == VIEW_CHECK || (view->check && view->check->findings->len > 0))
        append_findings(out, view->check, view->report->label);
    if (view->kind == VIEW_COMPARISON)
        append_comparison(out, view->comparison);
    if (view->kind == VIEW_MERGE)
        append_merge(out, view->merge);
    g_string_append(out, "</testsuites>\n");
}
