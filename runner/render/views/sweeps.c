/* What a sweep of a parameter amounts to: how the time grows, and how the count does. */
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/metric.h"
#include "report/rows.h"
#include "report/series.h"
#include "report/stats.h"

#include <math.h>

static const struct series_point *last_of(const struct series *series)
{
    return SERIES_POINT(series, series->points->len - 1);
}

static double time_of(const struct series_point *point)
{
    return point->result->time->median_ns;
}

static void append_time_at(GString *out, const struct series *series,
                           const struct series_point *point)
{
    g_string_append_printf(out, "%s at %s=%s", figure_duration(time_of(point)).text, series->param,
                           figure_whole(point->value).text);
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

/* Where no line spans the values, what they themselves show of the end of the fixed part. */
static void append_growth(GString *out, const struct series *series)
{
    const struct series_point *first = SERIES_POINT(series, 0), *last = last_of(series);
    const struct series_point *doubled = first;
    while (doubled <= last && time_of(doubled) < 2 * time_of(first))
        doubled++;
    if (doubled > first + 1 && doubled <= last)
        g_string_append_printf(out, " The time doubles between %s=%s and %s=%s.", series->param,
                               figure_whole(doubled[-1].value).text, series->param,
                               figure_whole(doubled->value).text);
    const struct series_point *from = last - 1;
    if (time_of(last) > time_of(from) * (1 + 2 * LINE_TOLERANCE) && last->value > from->value)
        g_string_append_printf(
            out, " Between the last two values, each further %s takes %s.", series->param,
            figure_rate((time_of(last) - time_of(from)) / (last->value - from->value)).text);
}

static void append_line(GString *out, const struct series *series, const struct line_fit *fit)
{
    const char *param = series->param;
    bool is_whole = fit->points == series->points->len;
    if (fit->each == 0 && is_whole)
        g_string_append_printf(out, "%s whatever %s is", figure_duration(fit->fixed).text, param);
    else if (fit->each == 0)
        g_string_append(out, figure_duration(fit->fixed).text);
    else if (fit->fixed == 0)
        g_string_append_printf(out, "%s for each %s, with no fixed part that shows",
                               figure_rate(fit->each).text, param);
    else
        g_string_append_printf(out, "%s and %s for each %s", figure_duration(fit->fixed).text,
                               figure_rate(fit->each).text, param);
    double reach = SERIES_POINT(series, fit->points - 1)->value;
    if (!is_whole)
        g_string_append_printf(out, " up to %s=%s", param, figure_whole(reach).text);
    g_string_append_printf(out, " (within %.0f%%)", fmax(1, ceil(100 * fit->misses)));
    if (!is_whole)
        append_time_at(g_string_append(out, ", and "), series, last_of(series));
    g_string_append_c(out, '.');
    double even_at = fit->each > 0 ? fit->fixed / fit->each : 0;
    if (even_at >= 1 && even_at <= reach) {
        double step = pow(10, fmax(0, floor(log10(even_at)) - 1));
        g_string_append_printf(out, " The fixed part is the smaller one from about %s=%s.", param,
                               figure_whole(step * round(even_at / step)).text);
    } else if (!is_whole) {
        append_growth(out, series);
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
    if (!settled)
        g_string_append(out, "; a time had not settled, so no line is drawn.");
    else if (series->points->len < 3)
        g_string_append(out, "; a line takes three values or more.");
    else
        append_growth(g_string_append(out, "; no straight line fits."), series);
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

enum lead { LEAD_BASE, LEAD_RIVAL, LEAD_NEITHER, LEAD_UNKNOWN, LEADS };

static enum lead lead_at(const struct result *rival)
{
    const struct ratio *ratio = rival->ratio;
    if (!ratio || isnan(ratio->low))
        return LEAD_UNKNOWN;
    return !ratio_shows_difference(ratio) ? LEAD_NEITHER
           : ratio->median > 1            ? LEAD_BASE
                                          : LEAD_RIVAL;
}

static GString *values_with(const struct series *rival, enum lead lead)
{
    GString *values = g_string_new(NULL);
    guint found = 0;
    for (guint i = 0; i < rival->points->len; i++) {
        const struct series_point *point = SERIES_POINT(rival, i);
        if (lead_at(point->result) != lead)
            continue;
        append_item(values, ", ", "%s=%s", rival->param, figure_whole(point->value).text);
        found++;
    }
    if (found == rival->points->len)
        g_string_printf(values, "each of these %s", rival->param);
    return values;
}

/* Where each of two calls is the faster one. The rival's ratios are to the base's rows. */
static void add_race(struct article *article, const struct series *rival, const char *rival_name,
                     const char *base_name)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (enum lead lead = LEAD_BASE; lead < LEADS; lead++) {
        g_autoptr(GString) values = values_with(rival, lead);
        if (values->len == 0)
            continue;
        if (lead == LEAD_BASE || lead == LEAD_RIVAL)
            append_item(out, "; ", "%s is faster than %s at %s",
                        lead == LEAD_BASE ? base_name : rival_name,
                        lead == LEAD_BASE ? rival_name : base_name, values->str);
        else if (out->len)
            append_item(out, "; ", "they can't be %s at %s",
                        lead == LEAD_NEITHER ? "told apart" : "compared", values->str);
        else if (lead == LEAD_NEITHER)
            g_string_printf(out, "%s and %s can't be told apart at %s", base_name, rival_name,
                            values->str);
    }
    if (out->len)
        add_paragraph(article, TONE_PLAIN, "%s.", out->str);
}

static void add_races(struct article *article, const struct report *report, const GPtrArray *all,
                      const GPtrArray *names)
{
    g_autoptr(GHashTable) name_by_row =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < all->len; i++) {
        const struct series *series = all->pdata[i];
        const struct result *last = last_of(series)->result;
        int cpu = row_cpu(report, last);
        g_autofree char *to = last->ratio ? row_name(last->ratio->to, cpu) : NULL;
        const char *base_name = to ? g_hash_table_lookup(name_by_row, to) : NULL;
        if (base_name && g_str_equal(id_params(last->ratio->to), id_params(last->id)))
            add_race(article, series, names->pdata[i], base_name);
        g_hash_table_insert(name_by_row, row_name(last->id, cpu), names->pdata[i]);
    }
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
    add_races(article, report, all, names);
}
