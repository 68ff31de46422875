/* The input of github-action-benchmark's customSmallerIsBetter. */
#include "base/clock.h"
#include "render/dump.h"
#include "render/render.h"
#include "render/text.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/metric.h"

#include <math.h>

static json_t *add_entry(json_t *entries, const struct report *report, const char *name,
                         const char *unit, double value, const char *about)
{
    g_autofree char *extra = g_strjoin("\n", about, report->label, NULL);
    g_autofree char *visible = text_visible(extra);
    json_t *entry = json_pack("{ss ss so ss}", "name", name, "unit", unit, "value",
                              dump_number(value), "extra", visible);
    json_array_append_new(entries, entry);
    return entry;
}

static void add_result(json_t *entries, const struct report *report, const struct result *result)
{
    g_autofree char *name = series_name(report, result);
    const struct timing *time = result->time;
    if (time) {
        json_t *entry = add_entry(entries, report, name, "ns/call", time->median_ns, result->call);
        double half = (time->max_ns - time->min_ns) / 2;
        if (isfinite(half))
            json_object_set_new(entry, "range", json_sprintf("± %s", figure_ns(half).text));
    }
    if (result->syscalls) {
        g_autofree char *count_name = g_strconcat(name, " syscalls", NULL);
        g_autofree char *counts = syscalls_words(result->syscalls);
        add_entry(entries, report, count_name, "syscalls/call", result->syscalls->per_call, counts);
    }
    for (const struct metric *metric = metrics; metric->name; metric++) {
        double value = metric_read(metric, result).value;
        if (!(metric->uses & METRIC_ACCOUNTS) || isnan(value))
            continue;
        g_autofree char *series = g_strconcat(name, " ", metric->name, NULL);
        g_autofree char *unit = g_strconcat(metric->name, "/call", NULL);
        add_entry(entries, report, series, unit, value, result->call);
    }
    for (guint i = 0; result->scale && i < result->scale->len; i++) {
        /* Smaller has to be better, so a throughput goes in as its inverse. */
        const struct scale_point *point = &g_array_index(result->scale, struct scale_point, i);
        g_autofree char *scale_name = g_strdup_printf("%s copies=%u", name, point->copies);
        if (isfinite(NS_PER_SECOND / point->per_second))
            add_entry(entries, report, scale_name, "ns/call", NS_PER_SECOND / point->per_second,
                      result->call);
    }
}

void render_action_benchmark(GString *out, const struct view *view, const struct style *style)
{
    (void)style;
    json_t *entries = json_array();
    for (guint i = 0; i < view->report->results->len; i++)
        add_result(entries, view->report, view->report->results->pdata[i]);
    dump_json(out, entries);
}
