/* The timeline as the page has it. page/timeline.js adds its scale and its zoom. */
#include "render/start_words.h"
#include "render/text.h"
#include "render/timeline.h"
#include "report/figure.h"

#include <math.h>

enum { COLORS = 7 }; /* in page/timeline.css */

/* From the interned names of the programs that took longest to their colours, from 1. */
static GHashTable *append_legend(GString *out, const GArray *bars)
{
    struct tally times = {0};
    for (guint i = 0; i < bars->len; i++) {
        const struct timeline_bar *bar = &g_array_index(bars, struct timeline_bar, i);
        if (bar->span->program)
            tally_add(&times, bar->span->program, bar->end_ns - bar->start_ns);
    }
    g_autoptr(GArray) sorted = tally_sorted(&times);
    GHashTable *colors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_string_append(out, "<p class=\"key\">");
    for (guint i = 0; i < MIN(sorted->len, COLORS); i++) {
        const char *program = g_array_index(sorted, struct tally_entry, i).name;
        g_hash_table_insert(colors, g_strdup(program), GUINT_TO_POINTER(i + 1));
        g_autofree char *name = text_shortened(program, 40);
        g_string_append_printf(out, "<span class=\"c%u\">", i + 1);
        append_xml(out, name);
        g_string_append(out, "</span> ");
    }
    g_string_append(out, sorted->len > COLORS ? "<span>others</span></p>\n" : "</p>\n");
    tally_clear(&times);
    return colors;
}

static char *about(const struct result *result, const struct timeline_bar *bar)
{
    const struct process_span *span = bar->span;
    g_autofree char *program = program_words(span->program, span->is_fork);
    g_autofree char *starter = starter_words(result, span->site);
    g_autofree char *words = arguments_words(&span->words);
    GString *text = g_string_new(program);
    g_string_append_printf(text, ", pid %d: %s%s", span->pid,
                           isnan(span->start_ns + span->end_ns) ? "at least " : "",
                           figure_duration(bar->end_ns - bar->start_ns).text);
    if (isnan(span->start_ns))
        g_string_append(text, ", already running");
    else if (span->start_ns > 0)
        g_string_append_printf(text, " from %s on", figure_duration(span->start_ns).text);
    if (isnan(span->end_ns))
        g_string_append(text, ", still running at the end");
    if (*starter)
        g_string_append_printf(text, "; started by %s", starter);
    if (*words)
        g_string_append_printf(text, "\n%s", words);
    return g_string_free(text, FALSE);
}

static void append_bar(GString *out, const struct result *result, const struct timeline_bar *bar,
                       double whole_ns, GHashTable *colors)
{
    const struct process_span *span = bar->span;
    guint color = span->program ? GPOINTER_TO_UINT(g_hash_table_lookup(colors, span->program)) : 0;
    g_autofree char *title = about(result, bar), *label = bar_label(bar);
    g_string_append_printf(
        out, "<div class=\"c%u%s%s\" style=\"--row:%u;left:%.5f%%;width:%.5f%%\" title=\"", color,
        isnan(span->start_ns) ? " before" : "", isnan(span->end_ns) ? " after" : "", bar->row,
        100 * bar->start_ns / whole_ns, 100 * (bar->end_ns - bar->start_ns) / whole_ns);
    append_xml(out, title);
    append_xml(g_string_append(out, "\">"), label);
    g_string_append(out, "</div>\n");
}

void append_timeline_section(GString *out, const struct result *result)
{
    struct timeline_layout layout = timeline_layout_of(result);
    g_autoptr(GArray) bars = layout.bars;
    g_string_append_printf(out,
                           "<section class=\"timeline\" data-ns=\"%.0f\">\n"
                           "<h3>The processes over %s, each below the one that started it</h3>\n",
                           layout.end_ns, figure_duration(layout.end_ns).text);
    g_autoptr(GHashTable) colors = append_legend(out, bars);
    g_string_append_printf(
        out, "<div class=\"window\" tabindex=\"0\"><div class=\"bars\" style=\"--rows:%u\">\n",
        layout.rows);
    for (guint i = 0; i < bars->len; i++)
        append_bar(out, result, &g_array_index(bars, struct timeline_bar, i), layout.end_ns,
                   colors);
    g_string_append(out, "</div></div>\n");
    g_autofree char *left_out = left_out_words(result->command->timeline);
    if (left_out)
        g_string_append_printf(out, "<p class=\"faint\">%s</p>\n", left_out);
    g_string_append(out, "</section>");
}
