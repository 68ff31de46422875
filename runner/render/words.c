#include "render/words.h"

#include "base/cpulist.h"
#include "base/tables.h"
#include "gate/culprits.h"
#include "render/site_words.h"
#include "render/text.h"
#include "report/cost.h"
#include "report/figure.h"
#include "report/grouping.h"
#include "report/json_normal.h"
#include "report/rows.h"
#include "report/series.h"

#include <math.h>
#include <string.h>

const struct topic *row_topic(const struct result *result)
{
    return result->kind == ROW_BUILT_IN ? topic_named(id_split(result->id).topic) : NULL;
}

const char *topic_title(const struct result *result)
{
    if (row_topic(result))
        return row_topic(result)->title;
    return result->kind == ROW_EVAL ? "your calls" : id_split(result->id).topic;
}

char *runtime_title(const char *runtime)
{
    if (strcspn(runtime, "@") == strlen("cpp") && g_str_has_prefix(runtime, "cpp"))
        return g_strconcat("C++", runtime + strlen("cpp"), NULL);
    char *title = g_strdup(runtime);
    size_t length = strcspn(runtime, "@");
    /* A name without a vowel is an abbreviation. */
    for (size_t i = 0; strcspn(runtime, "aeiouy") >= length && i < length; i++)
        title[i] = g_ascii_toupper(title[i]);
    if (!g_str_has_prefix(runtime, "musl") && !g_str_equal(runtime, "ffi") &&
        !g_str_has_prefix(runtime, "ffi@"))
        title[0] = g_ascii_toupper(title[0]);
    return title;
}

char *variant_title(struct id_parts parts)
{
    g_autofree char *runtime = runtime_title(parts.runtime);
    return g_strdelimit(g_strjoin(" ", runtime, *parts.variant ? parts.variant : NULL, NULL), "/",
                        ' ');
}

bool call_is_quotable(const char *call)
{
    enum { LONGEST_QUOTED_CALL = 48 };
    g_autofree char *visible = text_visible(call);
    return *visible && !strchr(visible, '\n') && text_width(visible) <= LONGEST_QUOTED_CALL;
}

static const struct result *first_row(const struct series *series)
{
    return SERIES_POINT(series, 0)->result;
}

GPtrArray *series_names(const struct report *report, const GPtrArray *series)
{
    g_autoptr(GHashTable) calls = uses_new();
    for (guint i = 0; i < series->len; i++)
        uses_add(calls, first_row(series->pdata[i])->call);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < series->len; i++) {
        const struct series *one = series->pdata[i];
        const struct result *row = first_row(one);
        bool by_call =
            call_is_quotable(row->call) && uses_of(calls, row->call) == 1 && row->kind == ROW_EVAL;
        g_ptr_array_add(names, row_name(by_call ? row->call : one->id, row_cpu(report, row)));
    }
    return names;
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

char *cpu_kind_words(const struct report *report, int cpu)
{
    enum { LONGEST_NAME = 16 };
    json_t *kinds = json_object_get(report->machine, "cpu_kinds");
    for (size_t i = 0; json_array_size(kinds) > 1 && i < json_array_size(kinds); i++) {
        json_t *kind = json_array_get(kinds, i);
        g_autoptr(GArray) cpus = cpulist_parse(json_string_value(json_object_get(kind, "cpus")));
        if (!cpus || !cpulist_has(cpus, cpu))
            continue;
        const char *name = json_string_value(json_object_get(kind, "name"));
        double mhz = json_number_value(json_object_get(kind, "max_mhz"));
        if (name && *name)
            return text_shortened(name, LONGEST_NAME);
        return mhz > 0 ? g_strdup_printf("%.3g GHz", mhz / 1000) : NULL;
    }
    return NULL;
}

char *env_words(json_t *env)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GPtrArray) names = sorted_keys(env);
    for (guint i = 0; i < names->len; i++) {
        const char *value = json_string_value(json_object_get(env, names->pdata[i]));
        append_item(out, ", ", "%s%s%s", (char *)names->pdata[i], value ? "=" : " set",
                    value ? value : "");
    }
    return g_string_free(out, FALSE);
}

const char *path_word(enum path path)
{
    return path == PATH_VDSO ? "vDSO" : path_name(path);
}

enum tone path_tone(enum path path)
{
    static const enum tone tones[] = {TONE_FAINT, TONE_USER, TONE_VDSO, TONE_AMORTIZED,
                                      TONE_SYSCALL};
    return tones[path];
}

bool warning_casts_doubt(const struct warning *warning, const struct result *result)
{
    /* These are about counts that are shown as means, or about memory, ratios and `scale`. Stored
     * reports may have net-bytes. */
    static const char *const harmless[] = {"unsteady",    "irregular", "page-faults", "net-bytes",
                                           "timed-alone", "disturbed", NULL};
    if (g_str_equal(warning->code, "few-calls"))
        return result->syscalls && caused_by(result).per_call == 0;
    return !g_strv_contains(harmless, warning->code);
}

const struct warning *doubt_about(const struct result *result)
{
    for (guint i = 0; i < result->warnings->len; i++)
        if (warning_casts_doubt(result->warnings->pdata[i], result))
            return result->warnings->pdata[i];
    return NULL;
}

char *verdict_word(const struct result *result)
{
    const struct cache *cache = result->cache;
    enum path path = caused_path(result);
    if (!row_ended_well(result))
        return g_strdup(result->status == STATUS_SKIPPED ? "skip" : row_status_word(result));
    if (cache && cache->stale_after)
        return g_strdup("stale");
    if (cache && (cache->own_number || cache->cached == YES))
        return g_strdup(cache->own_number ? "own" : "cached");
    if (path >= PATH_AMORTIZED && result->syscalls) {
        struct figure count = caused_figure(caused_by(result));
        return path == PATH_SYSCALL
                   ? g_strconcat(count.text, strlen(count.text) > 3 ? "sys" : " sys", NULL)
                   : g_strdup(strlen(count.text) <= strlen("1/8192") ? count.text : "rare");
    }
    if (path == PATH_UNKNOWN)
        return g_strdup("?");
    return g_strconcat(path_word(path), result->syscalls && caused_by(result).is_least ? "+" : "",
                       NULL);
}

enum tone verdict_tone(const struct result *result)
{
    bool stale = result->cache && result->cache->stale_after;
    return stale || result->status == STATUS_FAILED ? TONE_BAD : path_tone(caused_path(result));
}

char *cache_words(const struct cache *cache)
{
    GString *out = g_string_new(NULL);
    if (cache && cache->own_number)
        g_string_append(out, "the library's own number");
    else if (cache && cache->cached != UNKNOWN)
        g_string_append(out, cache->cached == YES ? "cached" : "not cached");
    if (cache && cache->stale_after)
        append_item(out, ", ", "stale after %s", cache->stale_after);
    else if (cache && cache->cached == YES)
        for (guint i = 0; i < cache->tested->len; i++)
            append_item(out, i ? " and " : ", still right after ", "%s",
                        (char *)cache->tested->pdata[i]);
    return g_string_free(out, out->len == 0);
}

char *behaviour_words(const struct result *result)
{
    if (!row_ended_well(result))
        return g_strdup_printf("%s: %s", row_status_word(result),
                               result->reason ? result->reason : "no reason was recorded");
    GString *out = g_string_append(g_string_new("path "), path_word(result->path));
    if (result->syscalls) {
        g_autofree char *counts = syscalls_words(result->syscalls);
        append_item(out, ", ", "%s", result->syscalls->per_call == 0 ? "no system call" : counts);
    }
    g_autofree char *total = result->syscalls ? total_words(result->syscalls) : NULL;
    if (total)
        append_item(out, ", ", "%s", total);
    g_autofree char *cache = cache_words(result->cache);
    if (cache)
        append_item(out, ", ", "%s", cache);
    return g_string_free(out, FALSE);
}

char *times_words(const struct result *result)
{
    struct cost cost = cost_of_sites(result->sites);
    const double times[] = {result->command->user_ns, cost.kernel_ns, cost.waiting_ns,
                            cost.idle_ns};
    static const char *const names[] = {"in user code", "in the kernel", "waiting", "idle"};
    GString *parts = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        if (times[i] > 0)
            append_item(parts, ", ", "%s %s", figure_duration(times[i]).text, names[i]);
    return g_string_free(parts, FALSE);
}

char *result_words(const struct result *result)
{
    if (!result->syscalls && row_ended_well(result) && row_has_unit(result, UNIT_TIME))
        return times_words(result);
    g_autofree char *behaviour = behaviour_words(result);
    if (!result->time)
        return g_steal_pointer(&behaviour);
    return g_strjoin(", ", figure_duration(result->time->median_ns).text, behaviour, NULL);
}

char *observed_words(const struct finding *finding)
{
    GString *out = g_string_new(finding->observed ? finding->observed : "unknown");
    if (finding->detail)
        g_string_append_printf(out, " (%s)", finding->detail);
    return g_string_free(out, FALSE);
}

char *culprits_words(const struct finding *finding, guint most)
{
    g_autoptr(GPtrArray) lines = finding_lines(finding);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < MIN(lines->len, most); i++) {
        const struct site_group *line = lines->pdata[i];
        g_autofree char *site = site_in_brief(line->first);
        append_item(out, "\n", "%s %s", figure_whole(line->count).text, site);
    }
    if (lines->len > most)
        append_item(out, "\n", "and %u more", lines->len - most);
    return g_string_free(out, out->len == 0);
}

char *finding_words(const struct finding *finding)
{
    static const char *const verbs[] = {"holds", "is broken by an unsteady count", "failed",
                                        "can't be judged"};
    g_autofree char *observed = observed_words(finding);
    g_autoptr(GPtrArray) sites = finding_sites(finding);
    g_autofree char *where =
        sites->len ? site_in_brief(sites->pdata[0]) : culprits_words(finding, 3);
    return g_strdup_printf("%s: %s %s: observed %s%s%s", finding->probe, finding->rule,
                           verbs[finding->outcome], observed, where ? "\n" : "",
                           where ? where : "");
}

char *odd_behaviour_words(const struct merge_row *row, const struct merge_cell *cell)
{
    if (!cell->odd)
        return NULL;
    g_autofree char *here = cell->result ? behaviour_words(cell->result) : g_strdup("absent");
    g_autofree char *usual = row->usual ? behaviour_words(row->usual) : g_strdup("absent");
    return g_strdup_printf("%s; usually %s", here, usual);
}

char *odd_words(const struct merge_row *row, const struct merge_cell *fastest,
                const struct merge_cell *slowest)
{
    g_autofree char *behaviour = odd_behaviour_words(row, fastest);
    if (!fastest->odd_time)
        return g_steal_pointer(&behaviour);
    GString *out = g_string_new(behaviour);
    struct figure least = figure_duration(fastest->result->time->median_ns);
    struct figure most = figure_duration(slowest->result->time->median_ns);
    append_item(out, "\n", "%s: %s", fastest->odd_time, least.text);
    if (!g_str_equal(least.text, most.text))
        g_string_append_printf(out, " to %s", most.text);
    g_string_append_printf(out, ", against a median of %s", figure_duration(row->median_ns).text);
    return g_string_free(out, FALSE);
}

char *warning_words(const struct warning *warning)
{
    const char *remedy = warning->remedy;
    return g_strjoin("\n", warning->message, remedy && *remedy ? remedy : NULL, NULL);
}

char *series_name(const struct report *report, const struct result *result)
{
    GString *name = g_string_append_uri_escaped(g_string_new(NULL), result->id, "/@=", FALSE);
    if (row_cpu(report, result) != NO_CPU)
        g_string_append_printf(name, "/cpu:%d", result->cpu);
    return g_string_free(name, FALSE);
}
