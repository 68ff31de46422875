/* The main table of a run: a row for each probe, with several CPUs side by side. */
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/id.h"
#include "report/rows.h"
#include "report/stats.h"

#include <math.h>
#include <string.h>

#define LONGEST_IN_NS 1e5

/* Which columns the table needs. */
struct layout {
    const struct article *article;
    bool times, ratios, counts, paths, to_c;
    bool with_units;     /* some time is too long to read in nanoseconds */
    GHashTable *bases;   /* the ids that ratios are to */
    GHashTable *reasons; /* to the id of the first row that gave each */
    GArray *cpus;        /* int: several, or none */
    GHashTable *by_cpu;  /* with several, each result by row_name() */
};

struct table *add_probe_table(struct article *article)
{
    struct table *table = add_table(article);
    bool terminal = article->medium == MEDIUM_TERMINAL;
    add_column(table, COLUMN_KEY | (terminal ? 0 : COLUMN_CODE), "%s", terminal ? "" : "probe");
    add_column(table, COLUMN_KEY | COLUMN_CODE | COLUMN_WRAPS, "%s", terminal ? "" : "call");
    table->sortable = true;
    return table;
}

struct row *add_probe_row(const struct article *article, struct table *table,
                          const struct result *result, const struct result *before)
{
    struct id_parts parts = id_split(result->id);
    bool opens =
        article->medium != MEDIUM_PAGE && (!before || id_split(before->id).topic != parts.topic);
    struct row *row = add_row(table, opens ? topic_title(result) : NULL);
    /* A built-in variant's call tells it from the others. */
    g_autofree char *title =
        result->kind == ROW_BUILT_IN ? runtime_title(parts.runtime) : variant_title(parts);
    if (article->medium != MEDIUM_TERMINAL)
        add_cell(row, TONE_PLAIN, "%s", result->id);
    else
        add_cell(row, TONE_FAINT, "%s", title);
    add_cell(row, TONE_PLAIN, "%s", result->call);
    return row;
}

static void find_cpus(struct layout *layout, const struct report *report)
{
    if (report->settings.cpus->len < 2)
        return;
    g_autoptr(GHashTable) cpus = g_hash_table_new(g_int_hash, g_int_equal);
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < report->results->len; i++) {
        struct result *result = report->results->pdata[i];
        g_hash_table_insert(layout->by_cpu, row_name(result->id, result->cpu), result);
        g_hash_table_add(ids, result->id);
        if (g_hash_table_add(cpus, &result->cpu))
            g_array_append_val(layout->cpus, result->cpu);
    }
    /* Side by side makes sense only for times, and when most probes ran on most CPUs. */
    if (!layout->times ||
        (double)g_hash_table_size(ids) * layout->cpus->len > 2.0 * report->results->len)
        g_array_set_size(layout->cpus, 0);
}

static void survey(struct layout *layout, const struct report *report)
{
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        layout->times |= result->time != NULL;
        layout->with_units |= result->time && result->time->median_ns >= LONGEST_IN_NS;
        layout->counts |= result->syscalls != NULL;
        layout->paths |= result->status == STATUS_OK;
        layout->ratios |= result->versus && !isnan(result->versus->median);
        if (result->ratio) {
            layout->ratios = true;
            layout->to_c |= id_is_c_reference(result->ratio->to);
            g_hash_table_add(layout->bases, result->ratio->to);
        }
    }
    find_cpus(layout, report);
}

static void add_columns(struct table *table, const struct layout *layout,
                        const struct report *report)
{
    const char *per_call = layout->with_units ? "time/call" : "ns/call";
    for (guint i = 0; i < layout->cpus->len; i++) {
        int cpu = g_array_index(layout->cpus, int, i);
        g_autofree char *kind = cpu_kind_words(report, cpu);
        add_column(table, COLUMN_RIGHT, "CPU %d\n%s%s%s", cpu, kind ? kind : "", kind ? "\n" : "",
                   per_call);
        if (i > 0)
            add_column(table, COLUMN_RIGHT, "vs\nCPU %d", g_array_index(layout->cpus, int, 0));
    }
    if (layout->times && layout->cpus->len == 0) {
        add_column(table, COLUMN_RIGHT, "%s", per_call);
        add_column(table, COLUMN_RIGHT | COLUMN_RANGE | COLUMN_OPTIONAL, "min .. max");
    }
    if (layout->ratios)
        add_column(table, COLUMN_RIGHT | (layout->cpus->len ? COLUMN_OPTIONAL : 0), "%s",
                   layout->to_c ? "vs C" : "ratio");
    add_column(table, 0, "%s", layout->paths ? "path" : "");
    /* Without counts the column stays, empty, so that a reason has more than one to span. */
    add_column(table, COLUMN_WRAPS, "%s", layout->counts ? "syscalls/call" : "");
}

static struct figure time_figure(const struct layout *layout, double ns)
{
    return layout->with_units ? figure_duration(ns) : figure_ns(ns);
}

static void add_time(struct row *row, const struct layout *layout, const struct result *result)
{
    if (result && result->time)
        add_cell(row, TONE_STRONG, "%s", time_figure(layout, result->time->median_ns).text)->value =
            result->time->median_ns;
    else if (result)
        add_cell(row, TONE_FAINT, "%s", row_ended_well(result) ? "?" : row_status_word(result));
    else
        add_blank(row);
}

static void add_range(struct row *row, const struct layout *layout, const struct timing *time)
{
    if (time)
        add_cell(row, TONE_FAINT, "%s .. %s", time_figure(layout, time->min_ns).text,
                 time_figure(layout, time->max_ns).text)
            ->value = time->min_ns;
    else
        add_blank(row);
}

static void add_ratio(struct row *row, const struct ratio *ratio)
{
    if (ratio)
        add_cell(row, ratio_shows_difference(ratio) ? TONE_PLAIN : TONE_FAINT, "%s",
                 ratio->median < 0.001 ? "<0.001" : figure_ratio(ratio->median).text)
            ->value = ratio->median;
    else
        add_blank(row);
}

static void add_reference_ratio(struct row *row, const struct layout *layout,
                                const struct result *result)
{
    const struct ratio *ratio = result->ratio;
    const struct versus *versus = result->versus;
    if (versus && !isnan(versus->median)) {
        add_ratio(row,
                  &(struct ratio){versus->to, NO_CPU, versus->median, versus->low, versus->high});
        add_remark(row, TONE_FAINT, "ratio to %s", versus->to);
        return;
    }
    if (!ratio && !layout->to_c && g_hash_table_contains(layout->bases, result->id))
        add_cell(row, TONE_FAINT, "base");
    else
        add_ratio(row, ratio);
    if (ratio && (id_split(ratio->to).topic != id_split(result->id).topic ||
                  (layout->to_c && !id_is_c_reference(ratio->to))))
        add_remark(row, TONE_FAINT, "ratio to %s", ratio->to);
}

static void add_counts(struct row *row, const struct layout *layout, const struct result *result)
{
    add_cell(row, path_tone(result->path), "%s", path_word(result->path))->value = result->path;
    if (!result->syscalls) {
        add_cell(row, TONE_FAINT, "%s", layout->counts ? "unknown" : "");
        return;
    }
    g_autofree char *counts = syscalls_words(result->syscalls);
    add_cell(row, TONE_PLAIN, "%s", counts)->value = result->syscalls->per_call;
}

static void add_reason(struct row *row, const struct layout *layout, const struct result *result)
{
    enum tone tone = result->status == STATUS_FAILED ? TONE_BAD : TONE_FAINT;
    const char *status = status_name(result->status);
    const char *reason = result->reason ? result->reason : "";
    const char *earlier = g_hash_table_lookup(layout->reasons, reason);
    g_autofree char *words = result_words(result);
    if (strchr(reason, '\n'))
        add_cell(row, tone, "%s: see below", status);
    else if (earlier && layout->article->medium == MEDIUM_TERMINAL)
        add_cell(row, tone, "%s, like %s", status, earlier);
    else
        add_cell(row, tone, "%s", words);
    if (!earlier)
        g_hash_table_insert(layout->reasons, (char *)reason, result->id);
}

static const struct result *on_cpu(const struct layout *layout, const char *id, guint index)
{
    g_autofree char *name = row_name(id, g_array_index(layout->cpus, int, index));
    return g_hash_table_lookup(layout->by_cpu, name);
}

/* The first result that is ok speaks for the row, or else the first. */
static const struct result *speaker(const struct layout *layout, const struct result *first)
{
    for (guint i = 0; i < layout->cpus->len; i++) {
        const struct result *result = on_cpu(layout, first->id, i);
        if (result && result->status == STATUS_OK)
            return result;
    }
    return first;
}

static void add_cpu_times(struct row *row, const struct layout *layout, const struct result *shown)
{
    g_autofree char *usual = verdict_word(shown);
    for (guint i = 0; i < layout->cpus->len; i++) {
        const struct result *result = on_cpu(layout, shown->id, i);
        add_time(row, layout, result);
        if (i > 0)
            add_ratio(row, result ? result->cpu_ratio : NULL);
        g_autofree char *verdict = result ? verdict_word(result) : NULL;
        if (result && !g_str_equal(verdict, usual)) {
            g_autofree char *words = result_words(result);
            add_remark(row, TONE_WARNING, "on CPU %d: %s", result->cpu, words);
        }
    }
}

static void add_figures(struct row *row, const struct layout *layout, const struct result *result)
{
    if (layout->cpus->len > 0) {
        add_cpu_times(row, layout, result);
    } else if (layout->times) {
        add_time(row, layout, result);
        add_range(row, layout, result->time);
    }
    if (layout->ratios)
        add_reference_ratio(row, layout, result);
    add_counts(row, layout, result);
    add_result_remarks(row, result);
}

void add_results(struct article *article, const struct report *report)
{
    g_autoptr(GHashTable) bases = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) reasons = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_cpu = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) cpus = g_array_new(FALSE, FALSE, sizeof(int));
    struct layout layout = {
        .article = article, .bases = bases, .reasons = reasons, .cpus = cpus, .by_cpu = by_cpu};
    survey(&layout, report);
    bool names_cpus = cpus->len == 0 && g_hash_table_size(by_cpu) > 0;
    struct table *table = add_probe_table(article);
    add_columns(table, &layout, report);
    const struct result *before = NULL;
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        bool only_scale = result->scale && !result->time && !result->syscalls;
        if (only_scale || result->command || (cpus->len > 0 && !g_hash_table_add(done, result->id)))
            continue;
        result = speaker(&layout, result);
        struct row *row = add_probe_row(article, table, result, before);
        if (names_cpus)
            add_remark(row, TONE_FAINT, "on CPU %d", result->cpu);
        (result->status == STATUS_OK ? add_figures : add_reason)(row, &layout, result);
        before = result;
    }
    if (report->results->len == 0)
        add_paragraph(article, TONE_PLAIN, "The report has no results.");
}
