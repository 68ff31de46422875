/* Google Benchmark's JSON, as its compare.py and Bencher read it. */
#include "render/dump.h"
#include "render/render.h"
#include "render/words.h"
#include "report/json_values.h"
#include "report/metric.h"

#include <math.h>

/* compare.py needs a CPU time. One is kept only for all rounds together, so the wall time, which
 * every round has, stands in for it. */
static json_t *add_entry(json_t *entries, const char *name, const char *run_name, double ns,
                         double iterations)
{
    json_t *entry = json_pack("{so so si so so so ss}", "name", text_json(name), "run_name",
                              text_json(run_name), "threads", 1, "iterations",
                              dump_number(iterations >= 1 ? round(iterations) : 1), "real_time",
                              dump_number(ns), "cpu_time", dump_number(ns), "time_unit", "ns");
    json_array_append_new(entries, entry);
    return entry;
}

static void add_accounts(json_t *entry, const struct result *result)
{
    for (const struct metric *metric = metrics; metric->name; metric++) {
        g_autofree char *counter = g_strconcat(metric->name, "_per_call", NULL);
        if (metric->uses & METRIC_ACCOUNTS)
            dump_set_known(entry, counter, metric_read(metric, result).value);
    }
}

static void add_result(json_t *entries, const char *name, const struct result *result)
{
    const GArray *samples = result->time->samples_ns;
    guint count = MAX(1, samples->len);
    for (guint i = 0; i < count; i++) {
        double ns = samples->len ? g_array_index(samples, double, i) : result->time->median_ns;
        json_t *entry = add_entry(entries, name, name, ns, result->time->calls);
        json_object_set_new(entry, "run_type", json_string("iteration"));
        dump_set_known(entry, "repetitions", count);
        dump_set_known(entry, "repetition_index", i);
        if (result->syscalls)
            dump_set_known(entry, "syscalls_per_call", result->syscalls->per_call);
        add_accounts(entry, result);
    }
    g_autofree char *median_name = g_strconcat(name, "_median", NULL);
    json_t *entry = add_entry(entries, median_name, name, result->time->median_ns, count);
    json_object_set_new(entry, "run_type", json_string("aggregate"));
    json_object_set_new(entry, "aggregate_name", json_string("median"));
    dump_set_known(entry, "repetitions", count);
}

void render_gbench(GString *out, const struct view *view, const struct style *style)
{
    (void)style;
    const struct report *report = view->report;
    json_t *entries = json_array();
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        g_autofree char *name = series_name(report, result);
        if (result->time)
            add_result(entries, name, result);
    }
    json_t *context = json_pack("{si ss so so* s[]}", "json_schema_version", 1, "executable",
                                "callcost", "date", text_json(report->started), "label",
                                report->label ? text_json(report->label) : NULL, "caches");
    dump_json(out, json_pack("{so so}", "context", context, "benchmarks", entries));
}
