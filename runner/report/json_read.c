#include "report/json.h"
#include "report/json_cursor.h"
#include "report/json_figures.h"
#include "report/json_normal.h"
#include "report/json_older.h"
#include "report/json_sites.h"
#include "report/metric.h"
#include "report/rows.h"
#include "report/runs.h"
#include "report/steady.h"

#include <string.h>

static bool is_object(const struct cursor *at)
{
    return cursor_has(at, JSON_OBJECT, OPTIONAL);
}

static bool read_flag(const struct cursor *at)
{
    return cursor_has(at, JSON_TRUE, OPTIONAL) && json_is_true(at->value);
}

static void read_figures(const struct cursor *at, const struct json_figure *figures, void *part)
{
    for (const struct json_figure *figure = figures; figure->key; figure++)
        *(double *)(void *)((char *)part + figure->offset) =
            cursor_number(MEMBER(at, figure->key), figure->required);
}

static void read_errors(const struct cursor *at, struct syscalls *syscalls)
{
    const char *key = NULL;
    json_t *value = NULL;
    syscalls->errors_known = is_object(at);
    json_object_foreach (at->value, key, value) {
        if (strlen(key) > 64 || strchr(key, ' '))
            cursor_fail(MEMBER(at, key), "is not the name of a system call");
        cursor_tally(MEMBER(at, key), REQUIRED, key, &syscalls->errors);
    }
}

static void read_time(const struct cursor *at, struct result *result)
{
    if (!is_object(at))
        return;
    struct timing *time = result_new_time(result);
    read_figures(at, timing_figures, time);
    time->returned_ns = cursor_number(MEMBER(at, "returned_ns"), OPTIONAL);
    time->cpus = cursor_number(MEMBER(at, "cpus"), OPTIONAL);
    struct cursor samples = cursor_member(at, "samples_ns");
    for (size_t i = 0; i < cursor_length(&samples, REQUIRED); i++) {
        double sample = cursor_number(ITEM(&samples, i), REQUIRED);
        g_array_append_val(time->samples_ns, sample);
    }
}

static struct ratio *read_ratio(const struct cursor *at)
{
    if (!is_object(at))
        return NULL;
    struct ratio *ratio = ratio_new(cursor_text_or_empty(MEMBER(at, "to"), REQUIRED), NO_CPU);
    ratio->to_cpu = cursor_whole(MEMBER(at, "to_cpu"), OPTIONAL);
    read_figures(at, ratio_figures, ratio);
    return ratio;
}

static void read_versus(const struct cursor *at, struct result *result)
{
    if (!is_object(at))
        return;
    const char *condition = cursor_text_or_empty(MEMBER(at, "condition"), REQUIRED);
    const char *to = cursor_text_or_empty(MEMBER(at, "to"), REQUIRED);
    read_figures(at, versus_figures, result_new_versus(result, condition, to));
    result->versus->commit = g_strdup(cursor_text(MEMBER(at, "commit"), OPTIONAL));
    result->versus->is_new = json_is_true(MEMBER(at, "new")->value);
}

static void read_total(const struct cursor *at, struct total *total)
{
    if (!is_object(at))
        return;
    total->per_call = cursor_number(MEMBER(at, "per_call"), REQUIRED);
    cursor_tally(MEMBER(at, "by_name"), REQUIRED, NULL, &total->by_name);
    read_variations(MEMBER(at, "varies"), &total->varies);
}

static void read_syscalls(const struct cursor *at, struct result *result)
{
    if (!is_object(at))
        return;
    struct syscalls *syscalls = result_new_syscalls(result);
    read_figures(at, syscalls_figures, syscalls);
    cursor_tally(MEMBER(at, "by_name"), REQUIRED, NULL, &syscalls->by_name);
    cursor_tally(MEMBER(at, "first_call"), REQUIRED, NULL, &syscalls->first_call);
    cursor_tally(MEMBER(at, "background"), OPTIONAL, NULL, &syscalls->background);
    cursor_tally(MEMBER(at, "runtime_on_thread"), OPTIONAL, NULL, &syscalls->runtime_on_thread);
    cursor_tally(MEMBER(at, "unattributed"), OPTIONAL, NULL, &syscalls->unattributed);
    read_errors(MEMBER(at, "errors"), syscalls);
    read_variations(MEMBER(at, "varies"), &syscalls->varies);
    read_total(MEMBER(at, "total"), &syscalls->total);
    read_total(MEMBER(at, "total_at_least"), &syscalls->total_at_least);
}

static void read_vdso(const struct cursor *at, struct result *result)
{
    if (!is_object(at))
        return;
    struct vdso_use *vdso = result_new_vdso(result);
    read_figures(at, vdso_figures, vdso);
    cursor_tally(MEMBER(at, "by_name"), REQUIRED, NULL, &vdso->by_name);
}

static void read_cache(const struct cursor *at, struct result *result)
{
    if (!is_object(at))
        return;
    struct cache *cache = result_new_cache(result);
    struct cursor cached = cursor_member(at, "cached");
    if (cursor_has(&cached, JSON_TRUE, OPTIONAL))
        cache->cached = read_flag(&cached) ? YES : NO;
    cursor_texts(MEMBER(at, "tested"), cache->tested);
    cache->stale_after = g_strdup(cursor_text(MEMBER(at, "stale_after"), OPTIONAL));
    cache->own_number = read_flag(MEMBER(at, "own_number"));
}

/* A code of a later release is WHY_OTHER. */
static enum why why_coded(const char *code, const char *text)
{
    if (g_str_equal(code, why_code(WHY_NO_TRACER)))
        return why_untraced(text);
    for (enum why why = WHY_OTHER; why < WHYS; why++)
        if (g_str_equal(code, why_code(why)))
            return why;
    return WHY_OTHER;
}

static void read_unknown(const struct cursor *at, const struct cursor *codes, struct result *result)
{
    const char *key = NULL;
    json_t *value = NULL;
    if (!is_object(at))
        return;
    /* Keys are distinct, so result_set_unknown()'s search is not needed. */
    json_object_foreach (at->value, key, value) {
        const char *text = cursor_text_or_empty(MEMBER(at, key), REQUIRED);
        const char *code = is_object(codes) ? cursor_text(MEMBER(codes, key), OPTIONAL) : NULL;
        struct unknown unknown = {g_strdup(key), g_strdup(text),
                                  code ? why_coded(code, text) : older_why(key, text)};
        g_ptr_array_add(result->unknown, g_memdup2(&unknown, sizeof unknown));
    }
}

static void read_warnings(const struct cursor *at, GPtrArray *warnings)
{
    for (size_t i = 0; i < cursor_length(at, OPTIONAL); i++) {
        struct cursor item = cursor_item(at, i);
        cursor_has(&item, JSON_OBJECT, REQUIRED);
        const char *code = cursor_text_or_empty(MEMBER(&item, "code"), REQUIRED);
        const char *message = cursor_text_or_empty(MEMBER(&item, "message"), OPTIONAL);
        warnings_add(warnings, code, message,
                     cursor_text_or_empty(MEMBER(&item, "remedy"), OPTIONAL));
    }
}

static GArray *read_scale(const struct cursor *at)
{
    if (!cursor_has(at, JSON_ARRAY, OPTIONAL))
        return NULL;
    GArray *points = g_array_new(FALSE, FALSE, sizeof(struct scale_point));
    for (size_t i = 0; i < cursor_length(at, REQUIRED); i++) {
        struct cursor item = cursor_item(at, i);
        cursor_has(&item, JSON_OBJECT, REQUIRED);
        struct scale_point point = {.copies =
                                        (unsigned)cursor_whole(MEMBER(&item, "copies"), REQUIRED)};
        if (point.copies == 0)
            cursor_fail(MEMBER(&item, "copies"), "must be 1 or more");
        read_figures(&item, scale_figures, &point);
        g_array_append_val(points, point);
    }
    return points;
}

static void read_detail(const struct cursor *at, struct result *result)
{
    struct detail *detail = is_object(at) ? result_new_detail(result) : NULL;
    for (const struct metric *metric = metrics; detail && metric->name; metric++)
        if (metric->uses & METRIC_IS_DETAIL)
            *metric_in_detail(metric, detail) = cursor_number(MEMBER(at, metric->name), OPTIONAL);
    if (!detail)
        return;
    detail->is_early = !MEMBER(at, "faults")->value;
    const struct cursor *calls = MEMBER(at, "calls");
    for (const struct metric *metric = metrics; is_object(calls) && metric->name; metric++)
        if (metric->uses & METRIC_ACCOUNTS)
            *metric_calls_in_detail(metric, detail) =
                cursor_number(MEMBER(calls, metric->name), OPTIONAL);
}

static void read_explain(const struct cursor *at, struct result *result)
{
    if (!is_object(at))
        return;
    struct explanation *explain = result_new_explain(result);
    explain->loop = g_strdup(cursor_text(MEMBER(at, "loop"), OPTIONAL));
    explain->first_call = read_steps(MEMBER(at, "first_call"));
    explain->later_call = read_steps(MEMBER(at, "later_call"));
}

static void keep_object(const struct cursor *at, json_t **kept)
{
    if (!is_object(at))
        return;
    json_decref(*kept);
    *kept = json_incref(at->value);
}

static void read_env(const struct cursor *at, json_t **env)
{
    const char *key = NULL;
    json_t *value = NULL;
    keep_object(at, env);
    json_object_foreach (at->value, key, value)
        cursor_text(MEMBER(at, key), OPTIONAL);
}

static void read_param(const struct cursor *at, json_t **param)
{
    const char *key = NULL;
    json_t *value = NULL;
    keep_object(at, param);
    json_object_foreach (at->value, key, value)
        cursor_whole(MEMBER(at, key), REQUIRED);
}

static enum status read_status(const struct cursor *at)
{
    const char *name = cursor_text_or_empty(at, REQUIRED);
    for (enum status status = STATUS_OK; status <= STATUS_FAILED; status++)
        if (g_ascii_strcasecmp(name, status_name(status)) == 0)
            return status;
    cursor_fail(at, "must be ok, skipped or failed, not \"%.80s\"", name);
    return STATUS_FAILED;
}

static enum path read_path(const struct cursor *at)
{
    const char *name = cursor_text(at, OPTIONAL);
    for (enum path path = PATH_UNKNOWN; path <= PATH_SYSCALL; path++)
        if (!name || g_ascii_strcasecmp(name, path_name(path)) == 0)
            return path;
    cursor_fail(at, "must be user, vdso, amortized, syscall or unknown, not \"%.80s\"", name);
    return PATH_UNKNOWN;
}

static struct result *read_result(const struct cursor *at, struct report *report)
{
    cursor_has(at, JSON_OBJECT, REQUIRED);
    const char *id = cursor_text_or_empty(MEMBER(at, "id"), REQUIRED);
    if (!*id)
        cursor_fail(MEMBER(at, "id"), "is empty");
    struct result *result =
        report_add_result(report, id, cursor_text_or_empty(MEMBER(at, "call"), OPTIONAL), NO_CPU);
    result->status = read_status(MEMBER(at, "status"));
    const char *reason = cursor_text(MEMBER(at, "reason"), OPTIONAL);
    result->cpu = cursor_whole(MEMBER(at, "cpu"), OPTIONAL);
    read_time(MEMBER(at, "time"), result);
    result->ratio = read_ratio(MEMBER(at, "ratio"));
    result->path = read_path(MEMBER(at, "path"));
    read_syscalls(MEMBER(at, "syscalls"), result);
    read_vdso(MEMBER(at, "vdso"), result);
    read_cache(MEMBER(at, "cache"), result);
    read_unknown(MEMBER(at, "unknown"), MEMBER(at, "unknown_codes"), result);
    read_warnings(MEMBER(at, "warnings"), result->warnings);

    result->cpu_ratio = read_ratio(MEMBER(at, "cpu_ratio"));
    read_versus(MEMBER(at, "versus"), result);
    result->before = g_strdup(cursor_text(MEMBER(at, "before"), OPTIONAL));
    result->setup_digest = g_strdup(cursor_text(MEMBER(at, "setup_digest"), OPTIONAL));
    result->private_digest = g_strdup(cursor_text(MEMBER(at, "private_digest"), OPTIONAL));
    result->kind = row_kind_of(result);
    read_param(MEMBER(at, "param"), &result->param);
    read_detail(MEMBER(at, "detail"), result);
    result->scale = read_scale(MEMBER(at, "scale"));
    read_explain(MEMBER(at, "explain"), result);
    read_sites(at, result);
    result->command = read_command_facts(MEMBER(at, "command"));
    result->reason = g_strdup(reason || row_ended_well(result) ? reason : "no reason given");
    result->waste = read_wastes(MEMBER(at, "waste"), result->sites);
    result->returned = g_strdup(cursor_text(MEMBER(at, "returned"), OPTIONAL));
    read_env(MEMBER(at, "env"), &result->env);
    older_variations(result);
    steady_derive(result);
    runs_derive(result);
    return result;
}

static void read_results(const struct cursor *at, struct report *report)
{
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool several_cpus = report->settings.cpus->len > 1;
    for (size_t i = 0; i < cursor_length(at, REQUIRED); i++) {
        const struct result *result = read_result(ITEM(at, i), report);
        char *key = g_strdup_printf("%d %s", several_cpus ? result->cpu : NO_CPU, result->id);
        if (!g_hash_table_add(keys, key))
            cursor_fail(ITEM(at, i), "has a duplicate id: %.200s", result->id);
    }
}

static void read_settings(const struct cursor *at, struct settings *settings)
{
    if (!is_object(at))
        return;
    int rounds = cursor_whole(MEMBER(at, "rounds"), OPTIONAL);
    settings->rounds = (unsigned)MAX(rounds, 0);
    read_figures(at, settings_figures, settings);
    struct cursor cpus = cursor_member(at, "cpus");
    for (size_t i = 0; i < cursor_length(&cpus, OPTIONAL); i++) {
        int cpu = cursor_whole(ITEM(&cpus, i), REQUIRED);
        g_array_append_val(settings->cpus, cpu);
    }
    settings->no_vdso = read_flag(MEMBER(at, "no_vdso"));
    settings->in_process = read_flag(MEMBER(at, "in_process"));
    settings->remote = read_flag(MEMBER(at, "remote"));
    settings->threads = read_flag(MEMBER(at, "threads"));
    read_env(MEMBER(at, "env"), &settings->env);
}

static void read_runtimes(const struct cursor *at, struct report *report)
{
    const char *key = NULL;
    json_t *value = NULL;
    keep_object(at, &report->runtimes);
    json_object_foreach (at->value, key, value) {
        struct cursor runtime = cursor_member(at, key);
        if (is_object(&runtime))
            cursor_text(MEMBER(&runtime, "version"), OPTIONAL);
    }
}

static void read_identity(const struct cursor *top)
{
    const char *format = json_string_value(json_object_get(top->value, "format"));
    if (!format) {
        fail(top->fault, EXIT_USAGE, "not a callcost report: it lacks \"format\": \"callcost\"");
        return;
    }
    if (strcmp(format, "callcost") != 0) {
        fail(top->fault, EXIT_USAGE,
             "not a callcost report: its format is \"%.80s\", not \"callcost\"", format);
        return;
    }
    int version = cursor_whole(MEMBER(top, "version"), REQUIRED);
    if (version == 0)
        cursor_fail(MEMBER(top, "version"), "must be 1 or more");
    if (version > REPORT_VERSION)
        cursor_fail(MEMBER(top, "version"),
                    "%d is newer than this callcost reads (version %d): upgrade callcost", version,
                    REPORT_VERSION);
}

struct report *report_from_json(json_t *json, GError **error)
{
    GError *fault = NULL;
    const struct cursor top = {.value = json, .fault = &fault};
    struct report *report = report_new();
    older_name_syscalls(json);
    normalize(json);
    read_identity(&top);
    report->tool = g_strdup(cursor_text_or_empty(MEMBER(&top, "tool"), OPTIONAL));
    report->started = g_strdup(cursor_text_or_empty(MEMBER(&top, "started"), OPTIONAL));
    report->label = g_strdup(cursor_text(MEMBER(&top, "label"), OPTIONAL));
    report->title = g_strdup(cursor_text(MEMBER(&top, "title"), OPTIONAL));
    read_settings(MEMBER(&top, "settings"), &report->settings);
    keep_object(MEMBER(&top, "machine"), &report->machine);
    read_runtimes(MEMBER(&top, "runtimes"), report);
    report->yardstick_ns = cursor_number(MEMBER(&top, "yardstick_ns"), OPTIONAL);
    read_results(MEMBER(&top, "results"), report);
    read_warnings(MEMBER(&top, "warnings"), report->warnings);
    report->saved_check = json_incref(json_object_get(json, "check"));
    if (!fault)
        return report;
    g_propagate_error(error, fault);
    report_free(report);
    return NULL;
}
