#include "report/report.h"

#include <math.h>
#include <string.h>

static void warning_free(void *data)
{
    struct warning *warning = data;
    g_free(warning->code);
    g_free(warning->message);
    g_free(warning->remedy);
    g_free(warning);
}

static void unknown_free(void *data)
{
    struct unknown *unknown = data;
    g_free(unknown->part);
    g_free(unknown->text);
    g_free(unknown);
}

static void timing_free(struct timing *timing)
{
    g_array_unref(timing->samples_ns);
    g_free(timing);
}

static void ratio_free(struct ratio *ratio)
{
    g_free(ratio->to);
    g_free(ratio);
}

static void versus_free(struct versus *versus)
{
    g_free(versus->condition);
    g_free(versus->to);
    g_free(versus->commit);
    g_free(versus);
}

static void syscalls_free(struct syscalls *syscalls)
{
    tally_clear(&syscalls->by_name);
    tally_clear(&syscalls->first_call);
    tally_clear(&syscalls->background);
    tally_clear(&syscalls->runtime_on_thread);
    tally_clear(&syscalls->unattributed);
    tally_clear(&syscalls->errors);
    tally_clear(&syscalls->steady);
    variations_clear(&syscalls->varies);
    tally_clear(&syscalls->total.by_name);
    variations_clear(&syscalls->total.varies);
    tally_clear(&syscalls->total_at_least.by_name);
    variations_clear(&syscalls->total_at_least.varies);
    g_free(syscalls);
}

static void vdso_use_free(struct vdso_use *vdso)
{
    tally_clear(&vdso->by_name);
    g_free(vdso);
}

static void cache_free(struct cache *cache)
{
    g_ptr_array_unref(cache->tested);
    g_free(cache->stale_after);
    g_free(cache);
}

static void explanation_free(struct explanation *explanation)
{
    g_free(explanation->loop);
    g_clear_pointer(&explanation->first_call, g_ptr_array_unref);
    g_clear_pointer(&explanation->later_call, g_ptr_array_unref);
    g_free(explanation);
}

static void drop_figures(struct result *result)
{
    result->path = PATH_UNKNOWN;
    g_clear_pointer(&result->time, timing_free);
    g_clear_pointer(&result->ratio, ratio_free);
    g_clear_pointer(&result->cpu_ratio, ratio_free);
    g_clear_pointer(&result->syscalls, syscalls_free);
    g_clear_pointer(&result->vdso, vdso_use_free);
    g_clear_pointer(&result->cache, cache_free);
    g_clear_pointer(&result->detail, g_free);
    g_clear_pointer(&result->scale, g_array_unref);
    g_clear_pointer(&result->explain, explanation_free);
    g_clear_pointer(&result->sites, g_ptr_array_unref);
    g_clear_pointer(&result->first_call_sites, g_ptr_array_unref);
    g_clear_pointer(&result->sleeps, g_ptr_array_unref);
    g_clear_pointer(&result->returned, g_free);
    g_clear_pointer(&result->waste, g_ptr_array_unref);
    g_ptr_array_set_size(result->unknown, 0);
    g_ptr_array_set_size(result->warnings, 0);
}

static void result_free(void *data)
{
    struct result *result = data;
    drop_figures(result);
    g_free(result->id);
    g_free(result->call);
    g_free(result->reason);
    g_ptr_array_unref(result->unknown);
    g_ptr_array_unref(result->warnings);
    json_decref(result->env);
    json_decref(result->param);
    g_free(result->before);
    g_free(result->setup_digest);
    g_free(result->private_digest);
    g_clear_pointer(&result->versus, versus_free);
    g_clear_pointer(&result->command, command_facts_free);
    g_free(result);
}

struct report *report_new(void)
{
    struct report *report = g_new0(struct report, 1);
    report->yardstick_ns = NAN;
    report->settings.calls = NAN;
    report->settings.seconds = NAN;
    report->settings.cpus = g_array_new(FALSE, FALSE, sizeof(int));
    report->settings.env = json_object();
    report->machine = json_object();
    report->runtimes = json_object();
    report->results = g_ptr_array_new_with_free_func(result_free);
    report->warnings = warnings_new();
    return report;
}

void report_free(void *data)
{
    struct report *report = data;
    if (!report)
        return;
    g_free(report->tool);
    g_free(report->started);
    g_free(report->label);
    g_free(report->title);
    g_array_unref(report->settings.cpus);
    json_decref(report->settings.env);
    json_decref(report->machine);
    json_decref(report->runtimes);
    json_decref(report->saved_check);
    g_ptr_array_unref(report->results);
    g_ptr_array_unref(report->warnings);
    g_free(report);
}

struct result *report_add_result(struct report *report, const char *id, const char *call, int cpu)
{
    struct result *result = g_new0(struct result, 1);
    result->id = g_strdup(id);
    result->call = g_strdup(call);
    result->cpu = cpu;
    result->unknown = g_ptr_array_new_with_free_func(unknown_free);
    result->warnings = warnings_new();
    g_ptr_array_add(report->results, result);
    return result;
}

struct timing *result_new_time(struct result *result)
{
    g_clear_pointer(&result->time, timing_free);
    result->time = g_new(struct timing, 1);
    *result->time = (struct timing){
        NAN, NAN, NAN, g_array_new(FALSE, FALSE, sizeof(double)), NAN, NAN, NAN, NAN, NAN};
    return result->time;
}

struct syscalls *result_new_syscalls(struct result *result)
{
    g_clear_pointer(&result->syscalls, syscalls_free);
    result->syscalls = g_new0(struct syscalls, 1);
    result->syscalls->total.per_call = result->syscalls->total_at_least.per_call = NAN;
    return result->syscalls;
}

void result_drop_syscalls(struct result *result)
{
    g_clear_pointer(&result->syscalls, syscalls_free);
}

struct vdso_use *result_new_vdso(struct result *result)
{
    g_clear_pointer(&result->vdso, vdso_use_free);
    return result->vdso = g_new0(struct vdso_use, 1);
}

struct cache *result_new_cache(struct result *result)
{
    g_clear_pointer(&result->cache, cache_free);
    result->cache = g_new0(struct cache, 1);
    result->cache->tested = g_ptr_array_new_with_free_func(g_free);
    return result->cache;
}

struct versus *result_new_versus(struct result *result, const char *condition, const char *to)
{
    g_clear_pointer(&result->versus, versus_free);
    result->versus = g_new(struct versus, 1);
    *result->versus =
        (struct versus){g_strdup(condition), g_strdup(to), NAN, NAN, NAN, NULL, false};
    return result->versus;
}

struct explanation *result_new_explain(struct result *result)
{
    g_clear_pointer(&result->explain, explanation_free);
    return result->explain = g_new0(struct explanation, 1);
}

struct ratio *ratio_new(const char *to, int to_cpu)
{
    struct ratio *ratio = g_new(struct ratio, 1);
    *ratio = (struct ratio){g_strdup(to), to_cpu, NAN, NAN, NAN};
    return ratio;
}

void cache_record(struct cache *cache, const char *event, bool stale)
{
    g_ptr_array_add(cache->tested, g_strdup(event));
    if (stale && !cache->stale_after)
        cache->stale_after = g_strdup(event);
}

void result_give_up(struct result *result, enum status status, const char *reason)
{
    if (result->status != STATUS_OK)
        return;
    result->status = status;
    result->reason = g_strdup(reason);
    drop_figures(result);
}

static const struct unknown *unknown_of(const struct result *result, const char *part)
{
    for (guint i = 0; i < result->unknown->len; i++) {
        const struct unknown *unknown = result->unknown->pdata[i];
        if (strcmp(unknown->part, part) == 0)
            return unknown;
    }
    return NULL;
}

void result_set_unknown(struct result *result, const char *part, enum why why, const char *detail)
{
    if (unknown_of(result, part))
        return;
    struct unknown *unknown = g_new(struct unknown, 1);
    *unknown = (struct unknown){g_strdup(part), g_strconcat(why_words(why), detail, NULL), why};
    g_ptr_array_add(result->unknown, unknown);
}

enum why result_why(const struct result *result, const char *part)
{
    const struct unknown *unknown = unknown_of(result, part);
    return unknown ? unknown->why : WHY_OTHER;
}

const char *result_why_unknown(const struct result *result, const char *part)
{
    const struct unknown *unknown = unknown_of(result, part);
    return unknown ? unknown->text : NULL;
}

GPtrArray *warnings_new(void)
{
    return g_ptr_array_new_with_free_func(warning_free);
}

void warnings_add(GPtrArray *warnings, const char *code, const char *message, const char *remedy)
{
    struct warning *warning = g_new(struct warning, 1);
    *warning = (struct warning){g_strdup(code), g_strdup(message), g_strdup(remedy)};
    g_ptr_array_add(warnings, warning);
}

const struct warning *warnings_find(const GPtrArray *warnings, const char *code)
{
    for (guint i = 0; i < warnings->len; i++) {
        const struct warning *warning = warnings->pdata[i];
        if (strcmp(warning->code, code) == 0)
            return warning;
    }
    return NULL;
}

const char *status_name(enum status status)
{
    static const char *const names[] = {"ok", "skipped", "failed"};
    return names[status];
}

const char *path_name(enum path path)
{
    static const char *const names[] = {"unknown", "user", "vdso", "amortized", "syscall"};
    return names[path];
}
