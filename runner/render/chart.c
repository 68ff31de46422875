#include "render/chart.h"

#include "compare/merge.h"
#include "render/abridge.h"
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/id.h"
#include "report/rows.h"

#include <math.h>

enum { HEAD = 26, LINE = 19, FOOT = 12, LOWEST_POWER = -3, HIGHEST_POWER = 12 };
enum { LABEL_WIDTH = 17 };

static const unsigned char style[] = {
#include "embedded/chart.css.inc"
    0};

const char *chart_style(void)
{
    return (const char *)style;
}

static void bar_clear(void *bar)
{
    g_free(((struct bar *)bar)->label);
}

static void panel_free(void *data)
{
    struct panel *panel = data;
    g_free(panel->title);
    g_array_unref(panel->bars);
    g_free(panel);
}

static void add_panel(struct chart *chart, const char *title)
{
    struct panel *panel = g_new(struct panel, 1);
    *panel = (struct panel){g_strdup(title), g_array_new(FALSE, FALSE, sizeof(struct bar))};
    g_array_set_clear_func(panel->bars, bar_clear);
    g_ptr_array_add(chart->panels, panel);
}

static bool is_timed(const struct result *result)
{
    return result->time && result->time->median_ns > 0;
}

static void add_bar(struct chart *chart, const char *label, bool is_odd,
                    const struct result *result)
{
    struct panel *panel = chart->panels->pdata[chart->panels->len - 1];
    g_array_append_vals(panel->bars, &(struct bar){g_strdup(label), is_odd, result}, 1);
    chart->bars++;
    if (!is_timed(result))
        return;
    /* Only a call that was folded away takes under a tenth of a nanosecond. */
    double power = CLAMP(log10(result->time->median_ns), -1, HIGHEST_POWER);
    int low = (int)floor(power);
    chart->low = chart->timed ? MIN(chart->low, low) : low;
    chart->high = chart->timed ? MAX(chart->high, low + 1) : low + 1;
    chart->timed = true;
}

static void chart_run(struct chart *chart, const struct report *report, bool matrix)
{
    g_autoptr(GPtrArray) results =
        matrix ? matrix_results(report) : g_ptr_array_ref(report->results);
    const char *topic = NULL;
    for (guint i = 0; i < results->len; i++) {
        const struct result *result = results->pdata[i];
        struct id_parts parts = id_split(result->id);
        if (parts.topic != topic)
            add_panel(chart, topic_title(parts.topic));
        topic = parts.topic;
        g_autofree char *runtime = runtime_title(parts.runtime);
        g_autofree char *name =
            g_strjoin(" ", runtime, *parts.variant ? parts.variant : NULL, NULL);
        g_autofree char *label = row_name(name, row_cpu(report, result));
        add_bar(chart, label, false, result);
    }
}

static void chart_merge(struct chart *chart, const struct merge *merge)
{
    for (guint r = 0; r < merge->rows->len; r++) {
        const struct merge_row *row = merge->rows->pdata[r];
        add_panel(chart, row->probe);
        for (guint i = 0; i < merge->columns->len; i++) {
            const struct merge_cell *cell = &row->cells[i];
            const struct merge_column *column = merge->columns->pdata[i];
            if (cell->result)
                add_bar(chart, column->label, cell->odd || cell->odd_time, cell->result);
        }
    }
}

struct chart chart_of(const struct view *view)
{
    struct chart chart = {.panels = g_ptr_array_new_with_free_func(panel_free)};
    if (view->kind == VIEW_MERGE)
        chart_merge(&chart, view->merge);
    else
        chart_run(&chart, view->report, view->matrix);
    return chart;
}

void chart_clear(struct chart *chart)
{
    g_ptr_array_unref(chart->panels);
}

unsigned panel_height(const struct panel *panel)
{
    return HEAD + LINE * (panel->bars->len + 1) + FOOT;
}

void draw_text(GString *out, double x, double y, const char *attributes, const char *text,
               unsigned most_characters)
{
    g_autofree char *shortened = text_shortened(text, most_characters);
    g_string_append_printf(out, "<text x=\"%.0f\" y=\"%.0f\"%s%s>", x, y, *attributes ? " " : "",
                           attributes);
    append_xml(out, shortened);
    g_string_append(out, "</text>");
}

/* Each path has a shape as well as a colour. */
static void draw_mark(GString *out, double x, double y, enum path path)
{
    static const char *const shapes[] = {
        [PATH_UNKNOWN] = "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
        [PATH_USER] = "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
        [PATH_VDSO] = "m-6 0l6-6 6 6-6 6z",
        [PATH_AMORTIZED] = "m-6 5l6-11 6 11z",
        [PATH_SYSCALL] = "m-5-5h10v10h-10z",
    };
    g_string_append_printf(out, "<path class=\"mark %s\" d=\"M%.1f %.0f%s\"/>", path_name(path), x,
                           y, shapes[path]);
}

void draw_legend(GString *out)
{
    static const struct {
        enum path path;
        int x;
        const char *meaning;
    } entries[] = {{PATH_USER, 0, "user mode"},
                   {PATH_VDSO, 96, "vDSO"},
                   {PATH_AMORTIZED, 164, "amortized"},
                   {PATH_SYSCALL, 260, "syscall"},
                   {PATH_UNKNOWN, 336, "unknown"}};
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        draw_mark(out, entries[i].x + 7, 12, entries[i].path);
        draw_text(out, entries[i].x + 18, 16, "", entries[i].meaning, 20);
    }
    g_string_append_c(out, '\n');
}

struct axis {
    const struct chart *chart;
    double left, right;
};

static double position(const struct axis *axis, double ns)
{
    const struct chart *chart = axis->chart;
    double share = ns > 0 ? (log10(ns) - chart->low) / (chart->high - chart->low) : 0;
    return axis->left + (axis->right - axis->left) * CLAMP(share, 0, 1);
}

static void draw_axis(GString *out, const struct axis *axis, unsigned bottom)
{
    static const char *const units[] = {"ps", "ns", "µs", "ms", "s", "ks"};
    enum { ROOM_FOR_A_LABEL = 42 };
    const struct chart *chart = axis->chart;
    int step =
        (int)ceil(ROOM_FOR_A_LABEL * (chart->high - chart->low) / (axis->right - axis->left));
    for (int power = chart->low; power <= chart->high; power++) {
        double x = position(axis, pow(10, power));
        g_string_append_printf(out, "<path class=\"rule\" d=\"M%.1f %dV%u\"/>", x, HEAD, bottom);
        g_autofree char *label = g_strdup_printf("%.0f %s", pow(10, (power - LOWEST_POWER) % 3),
                                                 units[(power - LOWEST_POWER) / 3]);
        if (power % step == 0)
            draw_text(out, x, bottom + 12, "class=\"tick\"", label, 8);
    }
    g_string_append_c(out, '\n');
}

/* What follows the mark: the time, then whatever its shape doesn't say. */
static char *caption(const struct result *result, bool wide)
{
    GString *out =
        g_string_new(is_timed(result) ? figure_duration(result->time->median_ns).text : "");
    g_autofree char *verdict = verdict_word(result);
    g_autofree char *counts = result->syscalls ? syscalls_words(result->syscalls) : NULL;
    if (result->status != STATUS_OK)
        g_string_append(out, status_name(result->status));
    else if (wide && counts && result->syscalls->per_call > 0)
        append_item(out, " · ", "%s", counts);
    else if (out->len == 0 ||
             !g_strv_contains((const char *[]){"sys", "user", "vDSO", "?", NULL}, verdict))
        append_item(out, " · ", "%s", verdict);
    if (warnings_find(result->warnings, "folded"))
        append_item(out, " · ", "folded");
    return g_string_free(out, FALSE);
}

static void draw_bar(GString *out, const struct axis *axis, const struct bar *bar,
                     const char *label, double y, unsigned width)
{
    enum { CHARACTER_WIDTH = 6 };
    const struct result *result = bar->result;
    bool wide = width == PANEL_WIDE;
    g_autofree char *words = result_words(result);
    g_autofree char *tip =
        g_strdup_printf("%s\n%s: %s\n%s", bar->label, result->id, result->call, words);
    append_xml(g_string_append(out, "<g><title>"), tip);
    g_string_append(out, "</title>");
    if (bar->is_odd)
        draw_text(out, 0, y + 4, "", "*", 1);
    draw_text(out, 8, y + 4, "", label, LABEL_WIDTH);
    if (wide)
        draw_text(out, 124, y + 4, "class=\"call\"", result->call, 36);
    double x = axis->left;
    if (is_timed(result)) {
        const struct timing *time = result->time;
        x = position(axis, time->median_ns);
        g_string_append_printf(out, "<path class=\"stem %s\" d=\"M%.0f %.0fH%.1f\"/>",
                               path_name(result->path), axis->left, y, x);
        if (position(axis, time->max_ns) - position(axis, time->min_ns) > 10)
            g_string_append_printf(out, "<path class=\"range\" d=\"M%.1f %.0fH%.1f\"/>",
                                   position(axis, time->min_ns), y, position(axis, time->max_ns));
        draw_mark(out, x, y, result->path);
        x = fmax(x + 6, position(axis, time->max_ns));
    }
    g_autofree char *text = caption(result, wide);
    draw_text(out, x + 5, y + 4, "class=\"value\"", text, (unsigned)(width - x) / CHARACTER_WIDTH);
    g_string_append(out, "</g>\n");
}

void draw_panel(GString *out, const struct chart *chart, const struct panel *panel, unsigned width)
{
    struct axis axis = {chart, width == PANEL_WIDE ? 390 : 124, width == PANEL_WIDE ? 730 : 336};
    draw_text(out, 0, 18, "class=\"title\"", panel->title, width / 8);
    if (chart->timed)
        draw_axis(out, &axis, HEAD + LINE * panel->bars->len + 2);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < panel->bars->len; i++)
        g_ptr_array_add(labels, g_array_index(panel->bars, struct bar, i).label);
    g_autoptr(GPtrArray) brief = abridge(labels, LABEL_WIDTH);
    for (guint i = 0; i < panel->bars->len; i++)
        draw_bar(out, &axis, &g_array_index(panel->bars, struct bar, i), brief->pdata[i],
                 HEAD + LINE * i + 10, width);
}
