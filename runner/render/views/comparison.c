/* What changed between two reports: the lines of commands, the machine, the counts and the times.
 */
#include "render/probe_changes.h"
#include "render/site_words.h"
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/rows.h"

#include <math.h>
#include <string.h>

enum { SITES_SHOWN = 5 }; /* of each system call */

static void add_sides(struct table *table, unsigned flags)
{
    add_column(table, flags, "before");
    add_column(table, flags, "after");
}

static void add_fact_cell(struct row *row, enum tone tone, const char *value)
{
    add_cell(row, value ? tone : TONE_FAINT, "%s", value ? value : "unknown");
}

static void add_differences(struct article *article, const GPtrArray *differences)
{
    if (differences->len == 0) {
        add_paragraph(article, TONE_PLAIN, "Machine, runtimes and settings are the same.");
        return;
    }
    add_heading(article, DIFFERENCES_TITLE);
    struct table *table = add_table(article);
    add_column(table, COLUMN_KEY | COLUMN_WRAPS, "%s", "");
    add_sides(table, COLUMN_WRAPS);
    const char *section = "";
    for (guint i = 0; i < differences->len; i++) {
        const struct difference *difference = differences->pdata[i];
        struct row *row =
            add_row(table, g_str_equal(section, difference->section) ? NULL : difference->section);
        section = difference->section;
        add_cell(row, TONE_PLAIN, "%s", difference->key);
        add_fact_cell(row, TONE_PLAIN, difference->before);
        add_fact_cell(row, TONE_STRONG, difference->after);
    }
}

/* What got worse without failing is not "ok": the gate didn't look at it. A path or a stale answer
 * has a note only where that is so. */
static const char *gate_word(const struct change *change)
{
    if (change->fails)
        return "FAILED";
    bool is_verdict = g_str_equal(change->field, "path") || g_str_equal(change->field, "stale");
    return change->after_value > change->before_value || (is_verdict && change->note) ? "not gated"
                                                                                      : "ok";
}

static void add_changes(struct article *article, const struct comparison *comparison)
{
    guint noise = 0;
    for (guint i = 0; i < comparison->changes->len; i++)
        noise += ((const struct change *)comparison->changes->pdata[i])->is_noise;
    if (comparison->changes->len == noise) {
        bool partial = warnings_find(comparison->warnings, "counts-not-compared") ||
                       warnings_find(comparison->warnings, "paths-not-compared");
        add_paragraph(article, TONE_PLAIN, "No %scount, path or cache verdict %schanged.",
                      noise ? "gated " : "", partial ? "that both reports have " : "");
        return;
    }
    add_heading(article, "Counts, paths and caching");
    struct table *table = add_table(article);
    table->sortable = true;
    add_column(table, COLUMN_KEY | COLUMN_CODE, "probe");
    add_column(table, COLUMN_KEY, "what");
    add_sides(table, COLUMN_WRAPS);
    add_column(table, 0, "gate");
    for (guint i = 0; i < comparison->changes->len; i++) {
        const struct change *change = comparison->changes->pdata[i];
        if (change->is_noise)
            continue;
        struct row *row = add_row(table, NULL);
        add_cell(row, TONE_PLAIN, "%s", change->probe);
        add_cell(row, TONE_PLAIN, "%s", change->field);
        add_cell(row, TONE_PLAIN, "%s", change->before)->value = change->before_value;
        add_cell(row, TONE_STRONG, "%s", change->after)->value = change->after_value;
        add_cell(row, change->fails ? TONE_BAD : TONE_FAINT, "%s", gate_word(change));
        if (change->note)
            add_remark(row, TONE_FAINT, "%s", change->note);
    }
}

/* A site that rose in both `syscalls` and `total` is shown once. */
static void add_growths(struct table *table, const struct change *change, GHashTable *shown)
{
    for (guint i = 0; i < MIN(change->grown->len, SITES_SHOWN); i++) {
        const struct growth *growth = &g_array_index(change->grown, struct growth, i);
        if (!g_hash_table_add(shown, (void *)growth->site))
            continue;
        g_autofree char *site = site_in_brief(growth->site);
        struct row *row = add_row(table, NULL);
        add_cell(row, TONE_PLAIN, "%s", change->probe);
        add_cell(row, TONE_PLAIN, "%s", growth->before_text.text)->value = growth->before;
        add_cell(row, TONE_STRONG, "%s", growth->after_text.text)->value = growth->after;
        add_cell(row, TONE_PLAIN, "%s", site);
        if (i + 1 == SITES_SHOWN && change->grown->len > SITES_SHOWN)
            add_remark(row, TONE_FAINT, "and %u more in the JSON",
                       change->grown->len - SITES_SHOWN);
    }
}

static void add_grown_sites(struct article *article, const GPtrArray *changes)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    struct table *table = NULL;
    for (guint i = 0; i < changes->len; i++) {
        const struct change *change = changes->pdata[i];
        if (!change->fails || !change->grown || change->grown->len == 0)
            continue;
        if (!table) {
            add_heading(article, "The sites that grew");
            table = add_table(article);
            add_column(table, COLUMN_KEY | COLUMN_CODE, "probe");
            add_sides(table, COLUMN_RIGHT);
            add_column(table, COLUMN_CODE | COLUMN_WRAPS, "site");
        }
        add_growths(table, change, shown);
    }
}

/* Every comparison of a command has some, so they take a line and not a row each. */
static void add_noise(struct article *article, const GPtrArray *changes)
{
    for (guint i = 0; i < changes->len;) {
        const char *probe = ((const struct change *)changes->pdata[i])->probe;
        g_autoptr(GString) counts = g_string_new(NULL);
        for (; i < changes->len; i++) {
            const struct change *change = changes->pdata[i];
            const char *dot = strchr(change->field, '.');
            if (!g_str_equal(change->probe, probe))
                break;
            if (change->is_noise && dot)
                append_item(counts, ", ", "%s %s → %s", dot + 1, change->before, change->after);
        }
        if (counts->len)
            add_paragraph(article, TONE_FAINT,
                          "Not gated in %s, since scheduling, memory or the clock decide them: %s.",
                          probe, counts->str);
    }
}

static void add_speed(struct table *table, const struct speed *speed)
{
    static const char *const words[] = {"within drift", "slower", "faster", "too few rounds"};
    static const enum tone tones[] = {TONE_FAINT, TONE_WARNING, TONE_GOOD, TONE_FAINT};
    struct figure (*figure)(double) = speed->copies ? figure_whole : figure_ns;
    struct row *row = add_row(table, NULL);
    add_cell(row, TONE_PLAIN, "%s", speed->probe);
    if (speed->copies)
        add_cell(row, TONE_PLAIN, "%u", speed->copies)->value = speed->copies;
    add_cell(row, TONE_PLAIN, "%s", figure(speed->before).text)->value = speed->before;
    add_cell(row, TONE_PLAIN, "%s", figure(speed->after).text)->value = speed->after;
    add_cell(row, TONE_PLAIN, "%s", figure_change(1 + speed->percent / 100).text)->value =
        speed->percent;
    add_cell(row, speed->fails ? TONE_BAD : tones[speed->trend], "%s%s", words[speed->trend],
             speed->fails ? ", FAILED" : "");
}

static void add_speeds(struct article *article, const GPtrArray *speeds, bool throughput)
{
    if (speeds->len == 0)
        return;
    add_heading(article, "%s", throughput ? "Throughput, in calls a second" : "Times, in ns/call");
    struct table *table = add_table(article);
    table->sortable = true;
    add_column(table, COLUMN_KEY | COLUMN_CODE, "probe");
    if (throughput)
        add_column(table, COLUMN_KEY | COLUMN_RIGHT, "copies");
    add_sides(table, COLUMN_RIGHT);
    add_column(table, COLUMN_RIGHT, "change");
    add_column(table, 0, "verdict");
    for (guint i = 0; i < speeds->len; i++)
        add_speed(table, speeds->pdata[i]);
}

/* A probe that neither report measured makes no change, and would leave no trace. */
static void add_unmeasured(struct article *article, const struct comparison *comparison)
{
    g_autoptr(GPtrArray) by_probe = changes_by_probe(comparison);
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    const char *stopped = NULL;
    for (guint i = 0; i < by_probe->len; i++) {
        const struct probe_changes *changed = by_probe->pdata[i];
        if (changed->is_untold && row_is_stopped(changed->pair->after))
            stopped = changed->gap;
        else if (changed->words->len == 0 && changed->gap && !row_is_measured(changed->pair->after))
            g_ptr_array_add(probes, changed->probe);
    }
    g_autofree char *names = some_names(probes);
    if (probes->len > 0)
        add_note(article, TONE_WARNING, "measured in neither report", names, NULL);
    if (stopped)
        add_note(article, TONE_WARNING, "not judged", stopped, NULL);
}

static void add_drift(struct article *article, const struct comparison *comparison)
{
    g_autoptr(GString) limit = g_string_new(NULL);
    g_string_printf(limit, "Up to %s%% counts as drift", figure_plain(comparison->drift).text);
    if (comparison->cpu_slowdown != 1)
        g_string_append_printf(limit, ", on top of %s for the CPU's own change of speed",
                               figure_change(comparison->cpu_slowdown).text);
    add_paragraph(article, TONE_FAINT, "%s; times %s.", limit->str,
                  isnan(comparison->max_slowdown) ? "gate only with --max-slowdown"
                                                  : "beyond that are gated");
}

static void add_outcome(struct article *article, const struct comparison *comparison)
{
    unsigned failures = comparison->failures;
    if (failures > 0)
        add_paragraph(article, TONE_BAD, "%u change%s failed the gate; %u probe%s compared.",
                      failures, plural(failures), comparison->probes, plural(comparison->probes));
    else if (comparison->untold > 0)
        add_paragraph(
            article, TONE_BAD,
            "The gate can't tell: a report lacks what it would judge for %u of %u probe%s.",
            comparison->untold, comparison->probes, plural(comparison->probes));
    else if (comparison_status(comparison) != EXIT_DONE)
        add_paragraph(article, TONE_BAD, "The gate can't tell: it has no %s to judge.",
                      comparison->probes ? "time" : "probe");
    else
        add_paragraph(article, TONE_GOOD, "The gate passed; %u probe%s compared.",
                      comparison->probes, plural(comparison->probes));
    if (comparison->times->len + comparison->throughputs->len > 0)
        add_drift(article, comparison);
}

void build_comparison(struct article *article, const struct view *view)
{
    const struct comparison *comparison = view->comparison;
    article->title = g_strdup_printf(
        "callcost compare: %s", comparison->failures                         ? "the gate failed"
                                : comparison_status(comparison) != EXIT_DONE ? "the gate can't tell"
                                                                             : "the gate passed");
    add_paragraph(article, TONE_STRONG, "%s → %s", comparison->before_label,
                  comparison->after_label);
    add_shifts(article, view);
    add_differences(article, comparison->differences);
    add_changes(article, comparison);
    add_grown_sites(article, comparison->changes);
    add_noise(article, comparison->changes);
    add_speeds(article, comparison->times, false);
    add_speeds(article, comparison->throughputs, true);
    add_unmeasured(article, comparison);
    add_warnings(article, comparison->warnings);
    add_outcome(article, comparison);
}
