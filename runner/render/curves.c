#include "render/curves.h"

#include "render/chart.h"
#include "render/text.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/id.h"
#include "report/rows.h"
#include "report/series.h"

#include <math.h>

enum { MOST_CURVES = 8 }; /* as many as the style sheet can tell apart */
enum { LEFT = 54, RIGHT = 30, TOP = 34, FRAME = 220, KEY_LINE = 18, CHARACTER_WIDTH = 7 };

static void plot_free(void *data)
{
    struct plot *plot = data;
    g_ptr_array_unref(plot->series);
    g_ptr_array_unref(plot->names);
    g_free(plot);
}

static bool is_timed(const struct series *series)
{
    for (guint i = 0; i < series->points->len; i++)
        if (!row_is_timed(SERIES_POINT(series, i)->result))
            return false;
    return true;
}

static bool has_room(const struct plot *plot, const struct series *series)
{
    const struct series *first = plot->series->pdata[0];
    return plot->series->len < MOST_CURVES && g_str_equal(first->param, series->param) &&
           id_split(first->id).topic == id_split(series->id).topic;
}

struct plots plots_of(const struct report *report)
{
    struct plots plots = {g_ptr_array_new_with_free_func(plot_free),
                          report ? series_of(report) : g_ptr_array_new(), NULL};
    plots.names = series_names(report, plots.series);
    struct plot *plot = NULL;
    for (guint i = 0; i < plots.series->len; i++) {
        if (!is_timed(plots.series->pdata[i]))
            continue;
        if (!plot || !has_room(plot, plots.series->pdata[i])) {
            plot = g_new(struct plot, 1);
            *plot = (struct plot){g_ptr_array_new(), g_ptr_array_new()};
            g_ptr_array_add(plots.each, plot);
        }
        g_ptr_array_add(plot->series, plots.series->pdata[i]);
        g_ptr_array_add(plot->names, plots.names->pdata[i]);
    }
    return plots;
}

void plots_clear(struct plots *plots)
{
    g_ptr_array_unref(plots->each);
    g_ptr_array_unref(plots->series);
    g_ptr_array_unref(plots->names);
}

/* The ends of both scales, as powers of ten. */
struct frame {
    double least, most, right;
    int low, high;
};

/* A value of 0 stands one doubling below 1. */
static double power_of_value(double value)
{
    return log10(fmax(value, 0.5));
}

static struct frame frame_of(const struct plot *plot, unsigned width)
{
    struct frame frame = {INFINITY, -INFINITY, width - RIGHT, G_MAXINT, G_MININT};
    for (guint s = 0; s < plot->series->len; s++) {
        const struct series *series = plot->series->pdata[s];
        for (guint i = 0; i < series->points->len; i++) {
            const struct series_point *point = SERIES_POINT(series, i);
            frame.least = fmin(frame.least, power_of_value(point->value));
            frame.most = fmax(frame.most, power_of_value(point->value));
            frame.low = MIN(frame.low, power_below(point->result->time));
            frame.high = MAX(frame.high, power_above(point->result->time));
        }
    }
    return frame;
}

static double x_of(const struct frame *frame, double value)
{
    double share = (power_of_value(value) - frame->least) / fmax(frame->most - frame->least, 1e-9);
    return LEFT + (frame->right - LEFT) * share;
}

static double y_of(const struct frame *frame, double ns)
{
    double share = ns > 0 ? (log10(ns) - frame->low) / (frame->high - frame->low) : 0;
    return TOP + FRAME * (1 - CLAMP(share, 0, 1));
}

/* The first series' values are the ticks, as many of them as have room. */
static void draw_frame(GString *out, const struct frame *frame, const struct series *first)
{
    for (int power = frame->low; power <= frame->high; power++) {
        double y = y_of(frame, pow(10, power));
        g_string_append_printf(out, "<path class=\"rule\" d=\"M%d %.1fH%.0f\"/>", LEFT, y,
                               frame->right);
        draw_text(out, LEFT - 28, y + 3, "class=\"tick\"", power_label(power).text, 8);
    }
    double taken_from = INFINITY;
    for (guint i = first->points->len; i-- > 0;) {
        double value = SERIES_POINT(first, i)->value, x = x_of(frame, value);
        struct figure label = figure_whole(value);
        double half = text_width(label.text) * CHARACTER_WIDTH / 2.0;
        if (x + half > taken_from)
            continue;
        taken_from = x - half - CHARACTER_WIDTH;
        g_string_append_printf(out, "<path class=\"rule\" d=\"M%.1f %dv%d\"/>", x, TOP, FRAME);
        draw_text(out, x, TOP + FRAME + 16, "class=\"tick\"", label.text, 16);
    }
    g_string_append_c(out, '\n');
}

static void draw_curve(GString *out, const struct frame *frame, const struct series *series,
                       guint number)
{
    g_string_append_printf(out, "<path class=\"curve curve%u\" d=\"", number);
    for (guint i = 0; i < series->points->len; i++) {
        const struct series_point *point = SERIES_POINT(series, i);
        g_string_append_printf(out, "%c%.1f %.1f", i ? 'L' : 'M', x_of(frame, point->value),
                               y_of(frame, point->result->time->median_ns));
    }
    g_string_append(out, "\"/>\n");
    for (guint i = 0; i < series->points->len; i++) {
        const struct result *result = SERIES_POINT(series, i)->result;
        double x = x_of(frame, SERIES_POINT(series, i)->value);
        g_autofree char *words = result_words(result);
        g_autofree char *tip = g_strdup_printf("%s: %s\n%s", result->id, result->call, words);
        append_xml(g_string_append(out, "<g><title>"), tip);
        g_string_append_printf(out, "</title><path class=\"range\" d=\"M%.1f %.1fV%.1f\"/>", x,
                               y_of(frame, result->time->min_ns),
                               y_of(frame, result->time->max_ns));
        draw_mark(out, x, y_of(frame, result->time->median_ns), result->path);
        g_string_append(out, "</g>\n");
    }
}

unsigned draw_plot(GString *out, const struct plot *plot, unsigned width)
{
    const struct series *first = plot->series->pdata[0];
    struct frame frame = frame_of(plot, width);
    g_autofree char *title = g_strdup_printf(
        "%s: time against %s", topic_title(SERIES_POINT(first, 0)->result), first->param);
    draw_text(out, 0, 18, "class=\"title\"", title, width / 8);
    draw_frame(out, &frame, first);
    unsigned y = TOP + FRAME + 20;
    for (guint i = 0; i < plot->series->len; i++) {
        draw_curve(out, &frame, plot->series->pdata[i], i);
        y += KEY_LINE;
        g_string_append_printf(out, "<path class=\"curve curve%u\" d=\"M8 %uh38\"/>", i, y - 4);
        draw_text(out, LEFT, y, "class=\"call\"", plot->names->pdata[i],
                  (width - LEFT) / CHARACTER_WIDTH);
    }
    return y + KEY_LINE;
}
