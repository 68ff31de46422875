#include "render/chart.h"

#include "compare/merge.h"
#include "render/abridge.h"
#include "render/ranking.h"
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/id.h"
#include "report/rows.h"

#include <math.h>
#include <string.h>

enum { HEAD = 26, LINE = 19, FOOT = 12, LOWEST_POWER = -3, HIGHEST_POWER = 12 };
/* What goes beyond these is cut, and its tooltip has the whole. */
enum { LABEL_WIDTH = 17, CALL_WIDTH = 36, CALL_LINES = 3, NAMES_WIDTH = 54, FURTHER_LINE = 14 };
/* With more bars than this, columns without the calls keep the picture from growing tall. */
enum { MOST_WIDE_BARS = 40, MOST_RANKED_BARS = 100 };
enum { RANKED_LINE = 29, NAMES_LINE = 11, CALL_X = 124, COUNT_RIGHT = 548, NAMES_X = 560 };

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
    *panel = (struct panel){g_strdup(title), g_array_new(FALSE, FALSE, sizeof(struct bar)), {0}};
    g_array_set_clear_func(panel->bars, bar_clear);
    g_ptr_array_add(chart->panels, panel);
}

/* Only a call that was folded away takes under a tenth of a nanosecond. */
int power_below(const struct timing *time)
{
    return (int)floor(
        CLAMP(log10(fmax(0, fmin(time->min_ns, time->median_ns))), -1, HIGHEST_POWER));
}

int power_above(const struct timing *time)
{
    return (int)floor(CLAMP(log10(fmax(time->max_ns, time->median_ns)), -1, HIGHEST_POWER)) + 1;
}

struct figure power_label(int power)
{
    static const char *const units[] = {"ps", "ns", "µs", "ms", "s", "ks"};
    struct figure label;
    g_snprintf(label.text, sizeof label.text, "%.0f %s", pow(10, (power - LOWEST_POWER) % 3),
               units[(power - LOWEST_POWER) / 3]);
    return label;
}

static void widen(struct log_scale *scale, const struct timing *time)
{
    int low = power_below(time), high = power_above(time);
    *scale = scale->low == scale->high
                 ? (struct log_scale){low, high}
                 : (struct log_scale){MIN(scale->low, low), MAX(scale->high, high)};
}

static void add_bar(struct chart *chart, const char *label, bool is_odd,
                    const struct result *result)
{
    struct panel *panel = chart->panels->pdata[chart->panels->len - 1];
    g_array_append_vals(panel->bars, &(struct bar){g_strdup(label), is_odd, result}, 1);
    chart->bars++;
    if (!row_is_timed(result))
        return;
    widen(&chart->scale, result->time);
    widen(&panel->scale, result->time);
    chart->timed = true;
}

static void chart_run(struct chart *chart, const struct report *report, bool matrix)
{
    chart->is_ranking = report_is_ranking(report);
    g_autoptr(GPtrArray) shown = matrix ? matrix_results(report) : g_ptr_array_ref(report->results);
    g_autoptr(GPtrArray) results =
        matrix || chart->is_ranking ? fastest_first(shown) : g_ptr_array_ref(shown);
    const char *topic = NULL;
    for (guint i = 0; i < results->len; i++) {
        const struct result *result = results->pdata[i];
        struct id_parts parts = id_split(result->id);
        if (parts.topic != topic)
            add_panel(chart, topic_title(result));
        topic = parts.topic;
        g_autofree char *name = variant_title(parts);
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
    chart.is_wide = view->kind != VIEW_MERGE &&
                    chart.bars <= (chart.is_ranking ? MOST_RANKED_BARS : MOST_WIDE_BARS);
    return chart;
}

void chart_clear(struct chart *chart)
{
    g_ptr_array_unref(chart->panels);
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
void draw_mark(GString *out, double x, double y, enum path path)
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

/* A sweep's curve marks a result's own path, and its bar the path of all that it caused. */
static bool has_mark(const struct chart *chart, enum path path)
{
    for (guint i = 0; i < chart->panels->len; i++) {
        const GArray *bars = ((const struct panel *)chart->panels->pdata[i])->bars;
        for (guint k = 0; k < bars->len; k++) {
            const struct result *result = g_array_index(bars, struct bar, k).result;
            if (row_is_timed(result) &&
                (caused_path(result) == path || (!chart->is_ranking && result->path == path)))
                return true;
        }
    }
    return false;
}

void draw_legend(GString *out, const struct chart *chart)
{
    static const struct {
        enum path path;
        int width;
        const char *meaning;
    } entries[] = {{PATH_USER, 96, "user mode"},
                   {PATH_VDSO, 68, "vDSO"},
                   {PATH_AMORTIZED, 96, "amortized"},
                   {PATH_SYSCALL, 76, "syscall"},
                   {PATH_UNKNOWN, 84, "unknown"}};
    int x = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        if (!has_mark(chart, entries[i].path))
            continue;
        draw_mark(out, x + 7, 12, entries[i].path);
        draw_text(out, x + 18, 16, "", entries[i].meaning, 20);
        x += entries[i].width;
    }
    g_string_append_c(out, '\n');
}

/* What a panel has room for beside the labels and the times. */
enum layout { LAYOUT_NARROW, LAYOUT_CALLS, LAYOUT_COUNTS };

struct axis {
    enum layout layout;
    struct log_scale scale;
    double left, right, end; /* captions stop at `end` */
};

static struct axis axis_of(const struct chart *chart, const struct panel *panel, unsigned width)
{
    struct log_scale scale = chart->is_ranking ? panel->scale : chart->scale;
    if (width != PANEL_WIDE)
        return (struct axis){LAYOUT_NARROW, scale, 124, 320, width};
    return chart->is_ranking ? (struct axis){LAYOUT_COUNTS, scale, 124, 400, COUNT_RIGHT - 24}
                             : (struct axis){LAYOUT_CALLS, scale, 390, 700, width};
}

static double position(const struct axis *axis, double ns)
{
    const struct log_scale *scale = &axis->scale;
    double share = ns > 0 ? (log10(ns) - scale->low) / (scale->high - scale->low) : 0;
    return axis->left + (axis->right - axis->left) * CLAMP(share, 0, 1);
}

static void draw_axis(GString *out, const struct axis *axis, unsigned bottom)
{
    enum { ROOM_FOR_A_LABEL = 42 };
    const struct log_scale *scale = &axis->scale;
    int step =
        (int)ceil(ROOM_FOR_A_LABEL * (scale->high - scale->low) / (axis->right - axis->left));
    for (int power = scale->low; power <= scale->high; power++) {
        double x = position(axis, pow(10, power));
        g_string_append_printf(out, "<path class=\"rule\" d=\"M%.1f %dV%u\"/>", x, HEAD, bottom);
        if (power % step == 0)
            draw_text(out, x, bottom + 12, "class=\"tick\"", power_label(power).text, 8);
    }
    g_string_append_c(out, '\n');
}

/* What follows the mark: the time, then whatever its shape doesn't say. */
static char *caption(const struct result *result, enum layout layout)
{
    GString *out =
        g_string_new(row_is_timed(result) ? figure_duration(result->time->median_ns).text : "");
    g_autofree char *verdict = verdict_word(result);
    const struct tally *names = result->syscalls ? caused_by(result).by_name : NULL;
    g_autofree char *counts = names && names->count > 0 && layout == LAYOUT_CALLS
                                  ? caused_words(caused_by(result), NAMES_WIDTH)
                                  : NULL;
    bool shape_says_it = out->len > 0 && caused_path(result) < PATH_AMORTIZED &&
                         row_cached(result) != YES && !(result->cache && result->cache->own_number);
    if (result->status != STATUS_OK)
        g_string_append(out, status_name(result->status));
    else if (counts && names->count > 1 && caused_path(result) == PATH_SYSCALL)
        append_item(out, " · ", "%s = %s", caused_figure(caused_by(result)).text, counts);
    else if (counts)
        append_item(out, " · ", "%s", counts);
    else if (layout != LAYOUT_COUNTS && !shape_says_it)
        append_item(out, " · ", "%s", verdict);
    if (layout != LAYOUT_NARROW && result->time && !isnan(result->time->returned_ns))
        append_item(out, " · ", "returns after %s",
                    figure_duration(result->time->returned_ns).text);
    if (doubt_about(result))
        append_item(out, " · ", "%s", doubt_about(result)->code);
    return g_string_free(out, FALSE);
}

/* Before the string that is open at `end`, or else `end` itself. */
static const char *outside_strings(const char *code, const char *end)
{
    const char *opening = NULL;
    for (const char *at = code; at < end; at++) {
        if (opening && *at == '\\')
            at++;
        else if (opening ? *at == *opening : *at == '"' || *at == '\'')
            opening = opening ? NULL : at;
    }
    return opening && opening > code ? opening : end;
}

static GPtrArray *call_lines(const char *call)
{
    g_autofree char *visible = text_visible(call);
    GPtrArray *lines = text_wrap(visible, CALL_WIDTH);
    if (lines->len <= CALL_LINES)
        return lines;
    g_ptr_array_set_size(lines, CALL_LINES);
    const char *end = visible;
    for (guint i = 0; i < CALL_LINES; i++)
        end = (i ? text_after_break(end) : end) + strlen(lines->pdata[i]);
    g_autofree char *start = g_strndup(visible, (gsize)(outside_strings(visible, end) - visible));
    g_ptr_array_unref(lines);
    lines = text_wrap(g_strchomp(start), CALL_WIDTH);
    g_autofree char *last = lines->pdata[lines->len - 1];
    lines->pdata[lines->len - 1] = g_strconcat(last, "…", NULL);
    return lines;
}

/* A count stays on the line of its name. */
static GPtrArray *name_lines(const struct result *result)
{
    enum { LONGEST_ITEM = 22 };
    g_autofree char *names = caused_words(caused_by(result), 2 * NAMES_WIDTH - LONGEST_ITEM);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    if (!*names && caused_by(result).is_least)
        g_ptr_array_add(lines, g_strdup("some may have gone unseen"));
    if (!*names)
        return lines;
    const char *comma =
        strlen(names) > NAMES_WIDTH ? g_strrstr_len(names, NAMES_WIDTH + 1, ", ") : NULL;
    if (comma)
        g_ptr_array_add(lines, g_strndup(names, (gsize)(comma + 1 - names)));
    g_ptr_array_add(lines, text_shortened(comma ? comma + 2 : names, NAMES_WIDTH));
    return lines;
}

/* The texts around a bar, and the room that they take. */
struct bar_texts {
    GPtrArray *aside, *caption; /* char *: lines. The former are its call, or its system calls */
    double caption_x;
    unsigned height;
};

static struct bar_texts bar_texts_of(const struct axis *axis, const struct result *result)
{
    enum { CHARACTER_WIDTH = 6 };
    double x = row_is_timed(result) ? fmax(position(axis, result->time->median_ns) + 6,
                                           position(axis, result->time->max_ns))
                                    : axis->left;
    g_autofree char *text = caption(result, axis->layout);
    g_autofree char *visible = text_visible(text);
    GPtrArray *aside = axis->layout == LAYOUT_CALLS ? call_lines(result->call)
                       : axis->layout == LAYOUT_COUNTS && result->syscalls ? name_lines(result)
                                                                           : g_ptr_array_new();
    struct bar_texts texts = {
        aside, text_wrap(visible, (unsigned)(axis->end - x) / CHARACTER_WIDTH), x + 5, LINE};
    guint lines = MAX(texts.aside->len, texts.caption->len);
    if (axis->layout == LAYOUT_COUNTS)
        texts.height = RANKED_LINE + FURTHER_LINE * (texts.caption->len - 1);
    else if (lines > 1) /* with a gap, which shows where the next bar's text starts */
        texts.height += FURTHER_LINE * (lines - 1) + FURTHER_LINE / 3;
    return texts;
}

static void bar_texts_clear(struct bar_texts *texts)
{
    g_ptr_array_unref(texts->aside);
    g_ptr_array_unref(texts->caption);
}

static unsigned bars_height(const struct axis *axis, const struct panel *panel)
{
    unsigned height = 0;
    for (guint i = 0; i < panel->bars->len; i++) {
        struct bar_texts texts =
            bar_texts_of(axis, g_array_index(panel->bars, struct bar, i).result);
        height += texts.height;
        bar_texts_clear(&texts);
    }
    return height;
}

unsigned panel_height(const struct chart *chart, const struct panel *panel, unsigned width)
{
    struct axis axis = axis_of(chart, panel, width);
    return HEAD + bars_height(&axis, panel) + LINE + FOOT;
}

static void draw_lines(GString *out, double x, double y, const char *attributes,
                       const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        draw_text(out, x, y + FURTHER_LINE * i, attributes, lines->pdata[i], PANEL_WIDE);
}

/* Returns its height. */
static unsigned draw_bar(GString *out, const struct axis *axis, const struct bar *bar,
                         const char *label, double y)
{
    const struct result *result = bar->result;
    struct bar_texts texts = bar_texts_of(axis, result);
    g_autofree char *words = result_words(result);
    g_autofree char *tip =
        g_strdup_printf("%s\n%s: %s\n%s", bar->label, result->id, result->call, words);
    append_xml(g_string_append(out, "<g><title>"), tip);
    for (guint i = 0; i < result->warnings->len; i++)
        append_xml(g_string_append(out, "&#10;"),
                   ((const struct warning *)result->warnings->pdata[i])->message);
    g_string_append(out, "</title>");
    if (bar->is_odd)
        draw_text(out, 0, y + 4, "", "*", 1);
    draw_text(out, 8, y + 4, "", label, LABEL_WIDTH);
    if (axis->layout == LAYOUT_CALLS) {
        draw_lines(out, CALL_X, y + 4, "class=\"call\"", texts.aside);
    } else if (axis->layout == LAYOUT_COUNTS && result->status == STATUS_OK) {
        draw_text(out, COUNT_RIGHT, y + 4, "class=\"count\"",
                  result->syscalls ? caused_figure(caused_by(result)).text : "?", LABEL_WIDTH);
        for (guint i = 0; i < texts.aside->len; i++)
            draw_text(out, NAMES_X, y + 4 + NAMES_LINE * (i - (texts.aside->len - 1) / 2.0),
                      "class=\"names\"", texts.aside->pdata[i], NAMES_WIDTH);
    }
    if (row_is_timed(result)) {
        const struct timing *time = result->time;
        double x = position(axis, time->median_ns);
        g_string_append_printf(out, "<path class=\"stem %s\" d=\"M%.0f %.0fH%.1f\"/>",
                               path_name(caused_path(result)), axis->left, y, x);
        if (position(axis, time->max_ns) - position(axis, time->min_ns) > 10)
            g_string_append_printf(out, "<path class=\"range\" d=\"M%.1f %.0fH%.1f\"/>",
                                   position(axis, time->min_ns), y, position(axis, time->max_ns));
        draw_mark(out, x, y, caused_path(result));
    }
    draw_lines(out, texts.caption_x, y + 4, "class=\"value\"", texts.caption);
    g_string_append(out, "</g>\n");
    bar_texts_clear(&texts);
    return texts.height;
}

void draw_panel(GString *out, const struct chart *chart, const struct panel *panel, unsigned width)
{
    struct axis axis = axis_of(chart, panel, width);
    bool has_counts = axis.layout == LAYOUT_COUNTS;
    draw_text(out, 0, 18, "class=\"title\"", panel->title,
              (has_counts ? (unsigned)axis.end : width) / 8);
    if (has_counts)
        draw_text(out, NAMES_X, 18, "class=\"names\"", "system calls for each call, in any thread",
                  NAMES_WIDTH);
    if (axis.scale.low < axis.scale.high)
        draw_axis(out, &axis, HEAD + bars_height(&axis, panel) + 2);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < panel->bars->len; i++)
        g_ptr_array_add(labels, g_array_index(panel->bars, struct bar, i).label);
    g_autoptr(GPtrArray) brief = abridge(labels, LABEL_WIDTH);
    unsigned y = HEAD + 10;
    for (guint i = 0; i < panel->bars->len; i++)
        y += draw_bar(out, &axis, &g_array_index(panel->bars, struct bar, i), brief->pdata[i], y);
}
