/* Go's benchmark text, as benchstat reads it. */
#include "compare/merge.h"
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/id.h"
#include "report/rows.h"

#include <math.h>

static void append_line(GString *out, const char *start, const char *text)
{
    g_autofree char *line = text_one_line(text);
    g_string_append_printf(out, "%s %s\n", start, line);
}

static void append_part(GString *name, const char *key, const char *value)
{
    if (*value)
        g_string_append_uri_escaped(g_string_append(name, key), value, "@", FALSE);
}

/* The last two under the names that `go test -benchmem` gives them. */
static void append_accounts(GString *out, const struct detail *detail)
{
    static const char *const units[] = {"faults", "switches", "B", "allocs"};
    const struct accounted figures[] = {detail->faults, detail->switches, detail->allocated_bytes,
                                        detail->allocations};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (!isnan(figures[i].per_call))
            g_string_append_printf(out, " %s %s/op", figure_plain(figures[i].per_call).text,
                                   units[i]);
}

/* A name ends in "-1" so that a variant such as "read-4096" isn't read as 4,096 CPUs. */
static void append_sample(GString *out, const char *name, double calls, double ns,
                          const struct result *result)
{
    const struct syscalls *syscalls = result->syscalls;
    g_string_append_printf(out, "%s-1 %.0f", name, calls >= 1 ? fmin(calls, 1e15) : 1);
    if (isfinite(ns))
        g_string_append_printf(out, " %s ns/op", figure_plain(ns).text);
    if (syscalls)
        g_string_append_printf(out, " %s syscalls/op", figure_plain(syscalls->per_call).text);
    if (result->detail)
        append_accounts(out, result->detail);
    g_string_append_c(out, '\n');
}

static void append_result(GString *out, const struct report *report, const struct result *result)
{
    struct id_parts parts = id_split(result->id);
    g_autoptr(GString) name = g_string_new("BenchmarkCall");
    append_part(name, "/topic=", parts.topic);
    append_part(name, "/runtime=", parts.runtime);
    const char *params = id_params(result->id);
    g_autofree char *id = g_strndup(result->id, (size_t)(params - result->id));
    append_part(name, "/variant=", id_split(id).variant);
    g_string_append_uri_escaped(name, params, "/=", FALSE);
    if (row_cpu(report, result) != NO_CPU)
        g_string_append_printf(name, "/core=%d", result->cpu);
    const struct timing *time = result->time;
    for (guint i = 0; time && i < time->samples_ns->len; i++)
        append_sample(out, name->str, time->calls, g_array_index(time->samples_ns, double, i),
                      result);
    if (time && time->samples_ns->len == 0)
        append_sample(out, name->str, time->calls, time->median_ns, result);
    bool has_accounts = result->detail && !isnan(fmin(result->detail->faults.per_call,
                                                      result->detail->allocated_bytes.per_call));
    if (!time && (result->syscalls || has_accounts))
        append_sample(out, name->str, result->syscalls ? result->syscalls->calls : 1, NAN, result);
    for (guint i = 0; result->scale && i < result->scale->len; i++) {
        const struct scale_point *point = &g_array_index(result->scale, struct scale_point, i);
        g_string_append_printf(out, "%s/copies=%u-1 1 %s calls/s\n", name->str, point->copies,
                               figure_plain(point->per_second).text);
    }
    if (result->status != STATUS_OK) {
        g_autofree char *words = result_words(result);
        g_autofree char *comment = g_strjoin(" ", result->id, words, NULL);
        append_line(out, "#", comment);
    }
}

/* The machine is a comment: benchstat won't compare results whose configuration lines differ. */
static void append_report(GString *out, const struct report *report)
{
    g_autofree char *machine = machine_words(report);
    if (report->label)
        append_line(out, "# label:", report->label);
    append_line(out, "# machine:", machine);
    for (guint i = 0; i < report->results->len; i++)
        append_result(out, report, report->results->pdata[i]);
}

void render_benchstat(GString *out, const struct view *view, const struct style *style)
{
    (void)style;
    g_string_append(out, "Unit syscalls/op assume=exact better=lower\n"
                         "Unit calls/s better=higher\n");
    if (view->kind != VIEW_MERGE) {
        append_report(out, view->report);
        return;
    }
    for (guint i = 0; i < view->merge->columns->len; i++) {
        const struct merge_column *column = view->merge->columns->pdata[i];
        append_line(out, "\nreport:", column->label);
        append_report(out, column->report);
    }
}
