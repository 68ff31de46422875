#include "report/json.h"
#include "report/json_figures.h"
#include "report/json_sites.h"
#include "report/json_values.h"
#include "report/metric.h"

#include <math.h>
#include <string.h>

static json_t *with_figures(json_t *object, const struct json_figure *figures, const void *part)
{
    for (const struct json_figure *figure = figures; figure->key; figure++) {
        const double *value = (const void *)((const char *)part + figure->offset);
        put_member(object, figure->key, number_json(*value, figure->digits));
    }
    return object;
}

static json_t *errors_json(const struct tally *errors)
{
    json_t *object = json_object();
    for (size_t i = 0; i < errors->count; i++) {
        g_autofree char *name = g_utf8_make_valid(errors->entries[i].name, -1);
        char *code = name + strcspn(name, " ");
        if (*code)
            *code++ = '\0';
        if (!json_object_get(object, name))
            put_member(object, name, json_object());
        put_member(json_object_get(object, name), code,
                   number_json(errors->entries[i].amount, COUNT_DIGITS));
    }
    return object;
}

static json_t *timing_json(const struct timing *time)
{
    json_t *object = with_figures(json_object(), timing_figures, time);
    json_t *samples = json_array();
    for (guint i = 0; i < time->samples_ns->len; i++)
        json_array_append_new(samples,
                              number_json(g_array_index(time->samples_ns, double, i), TIME_DIGITS));
    put_member(object, "samples_ns", samples);
    put_known(object, "returned_ns", time->returned_ns, TIME_DIGITS);
    put_known(object, "cpus", time->cpus, COUNT_DIGITS);
    return object;
}

static json_t *ratio_json(const struct ratio *ratio)
{
    if (!ratio || !isfinite(ratio->median))
        return json_null();
    json_t *object = json_object();
    put_member(object, "to", text_json(ratio->to));
    if (ratio->to_cpu != NO_CPU)
        put_member(object, "to_cpu", cpu_json(ratio->to_cpu));
    return with_figures(object, ratio_figures, ratio);
}

static json_t *versus_json(const struct versus *versus)
{
    json_t *object = json_object();
    put_member(object, "condition", text_json(versus->condition));
    put_member(object, "to", text_json(versus->to));
    if (versus->commit) {
        put_member(object, "commit", text_json(versus->commit));
        put_member(object, "new", json_boolean(versus->is_new));
    }
    return with_figures(object, versus_figures, versus);
}

static void put_counts(json_t *object, const struct tally *by_name, const struct variations *varies)
{
    put_member(object, "by_name", tally_json(by_name));
    if (varies->count > 0 && !varies->is_inferred)
        put_member(object, "varies", variations_json(varies));
}

static json_t *total_json(const struct total *total)
{
    if (isnan(total->per_call))
        return json_null();
    json_t *object = json_object();
    put_member(object, "per_call", number_json(total->per_call, COUNT_DIGITS));
    put_counts(object, &total->by_name, &total->varies);
    return object;
}

static json_t *syscalls_json(const struct result *result)
{
    const struct syscalls *syscalls = result->syscalls;
    json_t *object = with_figures(json_object(), syscalls_figures, syscalls);
    put_counts(object, &syscalls->by_name, &syscalls->varies);
    /* A report from before totals stays as it was. */
    if (!isnan(syscalls->total.per_call) || result_why_unknown(result, "total"))
        put_member(object, "total", total_json(&syscalls->total));
    if (!isnan(syscalls->total_at_least.per_call))
        put_member(object, "total_at_least", total_json(&syscalls->total_at_least));
    put_member(object, "first_call", tally_json(&syscalls->first_call));
    put_member(object, "background", tally_json(&syscalls->background));
    if (syscalls->runtime_on_thread.count > 0)
        put_member(object, "runtime_on_thread", tally_json(&syscalls->runtime_on_thread));
    if (syscalls->unattributed.count > 0)
        put_member(object, "unattributed", tally_json(&syscalls->unattributed));
    put_member(object, "errors",
               syscalls->errors_known ? errors_json(&syscalls->errors) : json_null());
    return object;
}

static json_t *vdso_json(const struct vdso_use *vdso)
{
    json_t *object = with_figures(json_object(), vdso_figures, vdso);
    put_member(object, "by_name", tally_json(&vdso->by_name));
    return object;
}

static json_t *cache_json(const struct cache *cache)
{
    json_t *object = json_object();
    put_member(object, "cached",
               cache->cached == UNKNOWN ? json_null() : json_boolean(cache->cached == YES));
    put_member(object, "tested", texts_json(cache->tested));
    put_member(object, "stale_after", text_json(cache->stale_after));
    if (cache->own_number)
        put_member(object, "own_number", json_true());
    return object;
}

static json_t *unknown_json(const GPtrArray *unknowns, bool as_codes)
{
    json_t *object = json_object();
    for (guint i = 0; i < unknowns->len; i++) {
        const struct unknown *unknown = unknowns->pdata[i];
        put_member(object, unknown->part,
                   text_json(as_codes ? why_code(unknown->why) : unknown->text));
    }
    return object;
}

static json_t *warning_json(const void *item)
{
    const struct warning *warning = item;
    json_t *object = json_object();
    put_member(object, "code", text_json(warning->code));
    put_member(object, "message", text_json(warning->message ? warning->message : ""));
    put_member(object, "remedy", text_json(warning->remedy ? warning->remedy : ""));
    return object;
}

json_t *warnings_to_json(const GPtrArray *warnings)
{
    return list_json(warnings, warning_json);
}

static json_t *scale_json(const GArray *points)
{
    json_t *list = json_array();
    for (guint i = 0; i < points->len; i++) {
        const struct scale_point *point = &g_array_index(points, struct scale_point, i);
        json_t *object = json_object();
        put_member(object, "copies", json_integer(point->copies));
        json_array_append_new(list, with_figures(object, scale_figures, point));
    }
    return list;
}

static json_t *detail_json(struct detail *detail)
{
    json_t *object = json_object();
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (metric->uses & METRIC_IS_DETAIL &&
            !(detail->is_early && metric->uses & METRIC_IS_LATER))
            put_member(object, metric->name,
                       number_json(*metric_in_detail(metric, detail), metric->digits));
    if (detail->is_early)
        return object;
    json_t *calls = json_object();
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (metric->uses & METRIC_ACCOUNTS)
            put_member(calls, metric->name,
                       number_json(*metric_calls_in_detail(metric, detail), COUNT_DIGITS));
    put_member(object, "calls", calls);
    return object;
}

static json_t *explain_json(const struct explanation *explain)
{
    json_t *object = json_object();
    put_member(object, "loop", text_json(explain->loop));
    put_member(object, "first_call", steps_json(explain->first_call));
    put_member(object, "later_call", steps_json(explain->later_call));
    return object;
}

static void put_requested_parts(json_t *object, const struct result *result)
{
    if (result->cpu_ratio)
        put_member(object, "cpu_ratio", ratio_json(result->cpu_ratio));
    if (result->versus)
        put_member(object, "versus", versus_json(result->versus));
    if (result->before)
        put_member(object, "before", text_json(result->before));
    if (result->setup_digest)
        put_member(object, "setup_digest", text_json(result->setup_digest));
    if (result->private_digest)
        put_member(object, "private_digest", text_json(result->private_digest));
    if (result->param)
        put_member(object, "param", json_deep_copy(result->param));
    if (result->detail)
        put_member(object, "detail", detail_json(result->detail));
    if (result->scale)
        put_member(object, "scale", scale_json(result->scale));
    if (result->explain)
        put_member(object, "explain", explain_json(result->explain));
    put_sites(object, result);
    if (result->command)
        put_member(object, "command", command_facts_json(result->command));
    if (result->waste)
        put_member(object, "waste", wastes_json(result->waste));
    if (result->returned)
        put_member(object, "returned", text_json(result->returned));
    if (result->env)
        put_member(object, "env", json_deep_copy(result->env));
}

static json_t *result_json(const void *item)
{
    const struct result *result = item;
    json_t *object = json_object();
    put_member(object, "id", text_json(result->id));
    put_member(object, "call", text_json(result->call ? result->call : ""));
    put_member(object, "status", text_json(status_name(result->status)));
    put_member(object, "reason", text_json(result->reason));
    put_member(object, "cpu", cpu_json(result->cpu));
    put_member(object, "time", result->time ? timing_json(result->time) : json_null());
    put_member(object, "ratio", ratio_json(result->ratio));
    put_member(object, "path", text_json(path_name(result->path)));
    put_member(object, "syscalls", result->syscalls ? syscalls_json(result) : json_null());
    put_member(object, "vdso", result->vdso ? vdso_json(result->vdso) : json_null());
    put_member(object, "cache", result->cache ? cache_json(result->cache) : json_null());
    put_requested_parts(object, result);
    put_member(object, "unknown", unknown_json(result->unknown, false));
    if (result->unknown->len > 0)
        put_member(object, "unknown_codes", unknown_json(result->unknown, true));
    put_member(object, "warnings", warnings_to_json(result->warnings));
    return object;
}

json_t *settings_to_json(const struct settings *settings)
{
    json_t *object = json_object(), *cpus = json_array();
    for (guint i = 0; i < settings->cpus->len; i++)
        json_array_append_new(cpus, json_integer(g_array_index(settings->cpus, int, i)));
    put_member(object, "rounds", json_integer(settings->rounds));
    with_figures(object, settings_figures, settings);
    put_member(object, "cpus", cpus);
    put_member(object, "no_vdso", json_boolean(settings->no_vdso));
    put_member(object, "in_process", json_boolean(settings->in_process));
    if (settings->remote)
        put_member(object, "remote", json_true());
    put_member(object, "threads", json_boolean(settings->threads));
    put_member(object, "env", json_deep_copy(settings->env));
    return object;
}

json_t *report_to_json(const struct report *report)
{
    json_t *object = json_object();
    put_member(object, "format", json_string("callcost"));
    put_member(object, "version", json_integer(REPORT_VERSION));
    put_member(object, "tool", text_json(report->tool ? report->tool : ""));
    put_member(object, "started", text_json(report->started ? report->started : ""));
    put_member(object, "label", text_json(report->label));
    if (report->title)
        put_member(object, "title", text_json(report->title));
    put_member(object, "settings", settings_to_json(&report->settings));
    put_member(object, "machine", json_deep_copy(report->machine));
    put_member(object, "runtimes", json_deep_copy(report->runtimes));
    if (!isnan(report->yardstick_ns))
        put_member(object, "yardstick_ns", number_json(report->yardstick_ns, TIME_DIGITS));
    put_member(object, "results", list_json(report->results, result_json));
    put_member(object, "warnings", warnings_to_json(report->warnings));
    return object;
}
