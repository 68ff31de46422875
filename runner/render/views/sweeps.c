/* What a sweep of a parameter amounts to: how the time grows, and how the count does. */
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/metric.h"
#include "report/rows.h"
#include "report/series.h"

#include <math.h>

static const struct series_point *last_of(const struct series *series)
{
    return SERIES_POINT(series, series->points->len - 1);
}

static void append_time_at(GString *out, const struct series *series,
                           const struct series_point *point)
{
    g_string_append_printf(out, "%s at %s=%s", figure_duration(point->result->time->median_ns).text,
                           series->param, figure_whole(point->value).text);
}

/* A byte's cost is a small part of a nanosecond, which would read badly as picoseconds. */
static struct figure figure_rate(double ns)
{
    if (ns >= 1)
        return figure_duration(ns);
    struct figure figure;
    g_snprintf(figure.text, sizeof figure.text, "%.*f ns", (int)fmin(1 - floor(log10(ns)), 20), ns);
    return figure;
}

static void append_line(GString *out, const struct series *series, const struct line_fit *fit)
{
    const char *param = series->param;
    if (fit->each == 0)
        g_string_append_printf(out, "%s whatever %s is", figure_duration(fit->fixed).text, param);
    else if (fit->fixed == 0)
        g_string_append_printf(out, "%s for each %s, with no fixed part that shows",
                               figure_rate(fit->each).text, param);
    else
        g_string_append_printf(out, "%s and %s for each %s", figure_duration(fit->fixed).text,
                               figure_rate(fit->each).text, param);
    double reach = SERIES_POINT(series, fit->points - 1)->value;
    g_string_append_printf(out, " (within %.0f%%", fmax(1, ceil(100 * fit->misses)));
    if (fit->points < series->points->len) {
        g_string_append_printf(out, " up to %s=%s, and then ", param, figure_whole(reach).text);
        append_time_at(out, series, last_of(series));
    }
    g_string_append(out, ").");
    double even_at = fit->each > 0 ? fit->fixed / fit->each : 0;
    if (even_at >= 1 && even_at <= reach) {
        double step = pow(10, fmax(0, floor(log10(even_at)) - 1));
        g_string_append_printf(out, " The fixed part is the smaller one from about %s=%s.", param,
                               figure_whole(step * round(even_at / step)).text);
    }
}

/* Returns false without times. */
static bool append_time(GString *out, const struct series *series)
{
    bool settled = true;
    for (guint i = 0; i < series->points->len; i++) {
        const struct result *result = SERIES_POINT(series, i)->result;
        if (!row_is_timed(result))
            return false;
        settled &= !warnings_find(result->warnings, "unsettled");
    }
    struct line_fit fit = settled ? series_fit(series) : (struct line_fit){0};
    g_string_append(out, " takes ");
    if (fit.points) {
        append_line(out, series, &fit);
        return true;
    }
    append_time_at(out, series, SERIES_POINT(series, 0));
    append_time_at(g_string_append(out, " and "), series, last_of(series));
    g_string_append(out, !settled ? "; a time had not settled, so no line is drawn."
                         : series->points->len < 3 ? "; a line takes three values or more."
                                                   : "; no straight line fits.");
    return true;
}

static struct count count_at(const struct series_point *point)
{
    struct count total = metric_count(&metrics[METRIC_TOTAL], point->result, NULL);
    return isnan(total.value) ? metric_count(&metrics[METRIC_SYSCALLS], point->result, NULL)
                              : total;
}

static struct figure figure_of(struct count count)
{
    return figure_count(count.value, count.calls);
}

static bool counts_lie_on(const struct series *series, double fixed, double each)
{
    for (guint i = 0; i < series->points->len; i++) {
        const struct series_point *point = SERIES_POINT(series, i);
        double on_line = fixed + each * point->value;
        on_line = fabs(on_line - round(on_line)) < 1e-6 ? round(on_line) : on_line;
        if (count_compare(count_exactly(on_line), count_at(point)).order != 0)
            return false;
    }
    return true;
}

/* Returns false where the counts lie on no line. The part that doesn't grow is a whole number. */
static bool append_count_line(GString *out, const struct series *series)
{
    const struct series_point *first = SERIES_POINT(series, 0), *last = last_of(series);
    struct count least = count_at(first), most = count_at(last);
    double fixed = round(least.value -
                         first->value * (most.value - least.value) / (last->value - first->value));
    double each = (most.value - fixed) / last->value;
    if (series->points->len < 3 || !(fixed >= 0 && each > 0) || !counts_lie_on(series, fixed, each))
        return false;
    if (fixed > 0)
        g_string_append_printf(out, "%s and ", figure_whole(fixed).text);
    g_string_append_printf(out, "%s for each %s", figure_count(each, most.calls * last->value).text,
                           series->param);
    return true;
}

/* The ends, and wherever the count turns between them. */
static void append_count_turns(GString *out, const struct series *series)
{
    g_autoptr(GString) list = g_string_new(NULL);
    int trend = 0;
    for (guint i = 0; i < series->points->len; i++) {
        const struct series_point *point = SERIES_POINT(series, i);
        bool is_last = point == last_of(series);
        int order = is_last ? 0 : count_compare(count_at(point), count_at(point + 1)).order;
        if (i == 0 || is_last || order * trend < 0)
            append_item(list, is_last ? " and " : ", ", "%s at %s=%s",
                        figure_of(count_at(point)).text, series->param,
                        figure_whole(point->value).text);
        trend = order ? order : trend;
    }
    g_string_append(out, list->str);
}

static bool has_counts(const struct series *series)
{
    for (guint i = 0; i < series->points->len; i++)
        if (isnan(count_at(SERIES_POINT(series, i)).value))
            return false;
    return true;
}

static void append_count(GString *out, const struct series *series)
{
    struct count first = count_at(SERIES_POINT(series, 0));
    if (!counts_lie_on(series, first.value, 0)) {
        g_string_append(out, " makes system calls: ");
        if (!append_count_line(out, series))
            append_count_turns(out, series);
    } else if (first.value == 0) {
        g_string_append_printf(out, " makes no system call at any of these %s", series->param);
    } else {
        g_string_append_printf(out, " makes %s system call%s at each of these %s",
                               figure_of(first).text, first.value > 1 ? "s" : "", series->param);
    }
    g_string_append_c(out, '.');
}

void add_sweeps(struct article *article, const struct report *report)
{
    g_autoptr(GPtrArray) all = series_of(report);
    g_autoptr(GPtrArray) names = series_names(report, all);
    for (guint i = 0; i < all->len; i++) {
        const struct series *series = all->pdata[i];
        g_autoptr(GString) out = g_string_new(names->pdata[i]);
        bool timed = append_time(out, series), counted = has_counts(series);
        if (counted)
            append_count(g_string_append(out, timed ? " It" : ""), series);
        if (timed || counted)
            add_paragraph(article, TONE_PLAIN, "%s", out->str);
    }
}
