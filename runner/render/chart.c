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
/* A call or a caption goes on in further lines. Only a whole program is cut, and its tooltip isn't.
 */
enum { LABEL_WIDTH = 17, CALL_WIDTH = 36, FURTHER_LINE = 14, MOST_LINES = 12 };
/* With more bars than this, columns without the calls keep the picture from growing tall. */
enum { MOST_WIDE_BARS = 40 };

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

static void add_bar(struct chart *chart, const char *label, bool is_odd,
                    const struct result *result)
{
    struct panel *panel = chart->panels->pdata[chart->panels->len - 1];
    g_array_append_vals(panel->bars, &(struct bar){g_strdup(label), is_odd, result}, 1);
    chart->bars++;
    if (!row_is_timed(result))
        return;
    int low = power_below(result->time), high = power_above(result->time);
    chart->low = chart->timed ? MIN(chart->low, low) : low;
    chart->high = chart->timed ? MAX(chart->high, high) : high;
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
    chart.shows_calls = view->kind != VIEW_MERGE && chart.bars <= MOST_WIDE_BARS;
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

static struct axis axis_of(const struct chart *chart, unsigned width)
{
    return width == PANEL_WIDE ? (struct axis){chart, 390, 730} : (struct axis){chart, 124, 336};
}

static double position(const struct axis *axis, double ns)
{
    const struct chart *chart = axis->chart;
    double share = ns > 0 ? (log10(ns) - chart->low) / (chart->high - chart->low) : 0;
    return axis->left + (axis->right - axis->left) * CLAMP(share, 0, 1);
}

static void draw_axis(GString *out, const struct axis *axis, unsigned bottom)
{
    enum { ROOM_FOR_A_LABEL = 42 };
    const struct chart *chart = axis->chart;
    int step =
        (int)ceil(ROOM_FOR_A_LABEL * (chart->high - chart->low) / (axis->right - axis->left));
    for (int power = chart->low; power <= chart->high; power++) {
        double x = position(axis, pow(10, power));
        g_string_append_printf(out, "<path class=\"rule\" d=\"M%.1f %dV%u\"/>", x, HEAD, bottom);
        if (power % step == 0)
            draw_text(out, x, bottom + 12, "class=\"tick\"", power_label(power).text, 8);
    }
    g_string_append_c(out, '\n');
}

/* What follows the mark: the time, then whatever its shape doesn't say. */
static char *caption(const struct result *result, bool wide)
{
    GString *out =
        g_string_new(row_is_timed(result) ? figure_duration(result->time->median_ns).text : "");
    g_autofree char *verdict = verdict_word(result);
    g_autofree char *counts = result->syscalls ? syscalls_words(result->syscalls) : NULL;
    if (result->status != STATUS_OK)
        g_string_append(out, status_name(result->status));
    else if (wide && counts && result->syscalls->per_call > 0)
        append_item(out, " · ", "%s", counts);
    else if (out->len == 0 ||
             !g_strv_contains((const char *[]){"sys", "user", "vDSO", "?", NULL}, verdict))
        append_item(out, " · ", "%s", verdict);
    for (guint i = 0; i < result->warnings->len; i++)
        append_item(out, " · ", "%s", ((const struct warning *)result->warnings->pdata[i])->code);
    return g_string_free(out, FALSE);
}

static GPtrArray *lines_of(const char *text, unsigned characters)
{
    g_autofree char *visible = text_visible(text);
    GPtrArray *lines = text_wrap(visible, characters);
    if (lines->len > MOST_LINES) {
        g_ptr_array_set_size(lines, MOST_LINES - 1);
        g_ptr_array_add(lines, g_strdup("…"));
    }
    return lines;
}

/* The texts on either side of a bar, and the room that they take. */
struct bar_texts {
    GPtrArray *call, *caption; /* char *: lines */
    double caption_x;
    unsigned height;
};

static struct bar_texts bar_texts_of(const struct axis *axis, const struct result *result,
                                     unsigned width)
{
    enum { CHARACTER_WIDTH = 6 };
    bool wide = width == PANEL_WIDE;
    double x = row_is_timed(result) ? fmax(position(axis, result->time->median_ns) + 6,
                                           position(axis, result->time->max_ns))
                                    : axis->left;
    g_autofree char *text = caption(result, wide);
    struct bar_texts texts = {wide ? lines_of(result->call, CALL_WIDTH) : g_ptr_array_new(),
                              lines_of(text, (unsigned)(width - x) / CHARACTER_WIDTH), x + 5, LINE};
    guint lines = MAX(texts.call->len, texts.caption->len);
    if (lines > 1) /* with a gap, which shows where the next bar's text starts */
        texts.height += FURTHER_LINE * (lines - 1) + FURTHER_LINE / 3;
    return texts;
}

static void bar_texts_clear(struct bar_texts *texts)
{
    g_ptr_array_unref(texts->call);
    g_ptr_array_unref(texts->caption);
}

static unsigned bars_height(const struct axis *axis, const struct panel *panel, unsigned width)
{
    unsigned height = 0;
    for (guint i = 0; i < panel->bars->len; i++) {
        struct bar_texts texts =
            bar_texts_of(axis, g_array_index(panel->bars, struct bar, i).result, width);
        height += texts.height;
        bar_texts_clear(&texts);
    }
    return height;
}

unsigned panel_height(const struct chart *chart, const struct panel *panel, unsigned width)
{
    struct axis axis = axis_of(chart, width);
    return HEAD + bars_height(&axis, panel, width) + LINE + FOOT;
}

static void draw_lines(GString *out, double x, double y, const char *attributes,
                       const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        draw_text(out, x, y + FURTHER_LINE * i, attributes, lines->pdata[i], PANEL_WIDE);
}

/* Returns its height. */
static unsigned draw_bar(GString *out, const struct axis *axis, const struct bar *bar,
                         const char *label, double y, unsigned width)
{
    const struct result *result = bar->result;
    struct bar_texts texts = bar_texts_of(axis, result, width);
    g_autofree char *words = result_words(result);
    g_autofree char *tip =
        g_strdup_printf("%s\n%s: %s\n%s", bar->label, result->id, result->call, words);
    append_xml(g_string_append(out, "<g><title>"), tip);
    g_string_append(out, "</title>");
    if (bar->is_odd)
        draw_text(out, 0, y + 4, "", "*", 1);
    draw_text(out, 8, y + 4, "", label, LABEL_WIDTH);
    draw_lines(out, 124, y + 4, "class=\"call\"", texts.call);
    if (row_is_timed(result)) {
        const struct timing *time = result->time;
        double x = position(axis, time->median_ns);
        g_string_append_printf(out, "<path class=\"stem %s\" d=\"M%.0f %.0fH%.1f\"/>",
                               path_name(result->path), axis->left, y, x);
        if (position(axis, time->max_ns) - position(axis, time->min_ns) > 10)
            g_string_append_printf(out, "<path class=\"range\" d=\"M%.1f %.0fH%.1f\"/>",
                                   position(axis, time->min_ns), y, position(axis, time->max_ns));
        draw_mark(out, x, y, result->path);
    }
    draw_lines(out, texts.caption_x, y + 4, "class=\"value\"", texts.caption);
    g_string_append(out, "</g>\n");
    bar_texts_clear(&texts);
    return texts.height;
}

void draw_panel(GString *out, const struct chart *chart, const struct panel *panel, unsigned width)
{
    struct axis axis = axis_of(chart, width);
    draw_text(out, 0, 18, "class=\"title\"", panel->title, width / 8);
    if (chart->timed)
        draw_axis(out, &axis, HEAD + bars_height(&axis, panel, width) + 2);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < panel->bars->len; i++)
        g_ptr_array_add(labels, g_array_index(panel->bars, struct bar, i).label);
    g_autoptr(GPtrArray) brief = abridge(labels, LABEL_WIDTH);
    unsigned y = HEAD + 10;
    for (guint i = 0; i < panel->bars->len; i++)
        y += draw_bar(out, &axis, &g_array_index(panel->bars, struct bar, i), brief->pdata[i], y,
                      width);
}
