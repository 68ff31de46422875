#include "report/series.h"

#include "base/tables.h"
#include "report/id.h"
#include "report/rows.h"

#include <math.h>
#include <string.h>

static void series_free(void *data)
{
    struct series *series = data;
    g_free(series->id);
    g_free(series->param);
    g_array_unref(series->points);
    g_free(series);
}

static double value_of(const struct result *result, const char *param)
{
    return json_number_value(json_object_get(result->param, param));
}

/* The id, unlike the JSON object, has the parameters in the user's order. */
static char *last_varying(const GPtrArray *rows)
{
    const struct result *first = rows->pdata[0];
    g_auto(GStrv) segments = g_strsplit(id_params(first->id), "/", -1);
    for (guint k = g_strv_length(segments); k-- > 1;) {
        char *param = g_strdelimit(segments[k], "=", '\0');
        for (guint i = 1; i < rows->len; i++)
            if (value_of(rows->pdata[i], param) != value_of(first, param))
                return g_strdup(param);
    }
    return NULL;
}

static char *id_without(const char *id, const char *param)
{
    g_autofree char *segment = g_strconcat("/", param, "=", NULL);
    const char *start = strstr(id_params(id), segment);
    if (!start)
        return g_strdup(id);
    return g_strdup_printf("%.*s%s", (int)(start - id), id, start + 1 + strcspn(start + 1, "/"));
}

static int by_value(const void *a, const void *b)
{
    double difference =
        ((const struct series_point *)a)->value - ((const struct series_point *)b)->value;
    return (difference > 0) - (difference < 0);
}

/* `rows` are of one call on one CPU. */
static void add_series(GPtrArray *all, const GPtrArray *rows)
{
    g_autofree char *param = last_varying(rows);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; param && i < rows->len; i++) {
        const struct result *result = rows->pdata[i];
        g_autofree char *id = id_without(result->id, param);
        struct series *series = g_hash_table_lookup(by_id, id);
        if (!series) {
            series = g_new(struct series, 1);
            *series = (struct series){g_steal_pointer(&id), g_strdup(param),
                                      g_array_new(FALSE, FALSE, sizeof(struct series_point))};
            g_hash_table_insert(by_id, series->id, series);
            g_ptr_array_add(all, series);
        }
        g_array_append_vals(series->points, &(struct series_point){value_of(result, param), result},
                            1);
    }
}

GPtrArray *series_of(const struct report *report)
{
    g_autoptr(GHashTable) by_call = groups_new();
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < report->results->len; i++) {
        struct result *result = report->results->pdata[i];
        if (!result->param || result->status != STATUS_OK)
            continue;
        g_autofree char *id = g_strndup(result->id, (size_t)(id_params(result->id) - result->id));
        g_autofree char *call = row_name(id, row_cpu(report, result));
        if (!g_hash_table_contains(by_call, call))
            g_ptr_array_add(calls, g_strdup(call));
        groups_add(by_call, call, result);
    }
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < calls->len; i++)
        add_series(all, g_hash_table_lookup(by_call, calls->pdata[i]));
    GPtrArray *kept = g_ptr_array_new_with_free_func(series_free);
    for (guint i = 0; i < all->len; i++) {
        struct series *series = all->pdata[i];
        g_array_sort(series->points, by_value);
        if (series->points->len > 1)
            g_ptr_array_add(kept, series);
        else
            series_free(series);
    }
    return kept;
}

static double time_at(const struct series *series, guint index)
{
    return SERIES_POINT(series, index)->result->time->median_ns;
}

static struct line_fit tried(const struct series *series, guint points, double fixed, double each)
{
    struct line_fit fit = {points, fixed, each, 0};
    for (guint i = 0; i < points; i++) {
        double on_line = fixed + each * SERIES_POINT(series, i)->value;
        fit.misses = fmax(fit.misses, fabs(on_line / time_at(series, i) - 1));
    }
    bool holds = fixed >= 0 && each >= 0 && isfinite(fixed + each) && fit.misses <= LINE_TOLERANCE;
    return holds ? fit : (struct line_fit){0};
}

/* Least squares of the relative errors, since the times span powers of ten. A part is left out
 * where the line holds without it: it would be a figure made of noise. */
static struct line_fit fit_first(const struct series *series, guint points)
{
    double uu = 0, uv = 0, vv = 0, u_sum = 0, v_sum = 0;
    for (guint i = 0; i < points; i++) {
        double u = 1 / time_at(series, i), v = SERIES_POINT(series, i)->value * u;
        uu += u * u;
        uv += u * v;
        vv += v * v;
        u_sum += u;
        v_sum += v;
    }
    struct line_fit fit = tried(series, points, u_sum / uu, 0);
    if (!fit.points)
        fit = tried(series, points, 0, v_sum / vv);
    double determinant = uu * vv - uv * uv;
    return fit.points ? fit
                      : tried(series, points, (u_sum * vv - v_sum * uv) / determinant,
                              (v_sum * uu - u_sum * uv) / determinant);
}

struct line_fit series_fit(const struct series *series)
{
    struct line_fit fit = {0};
    for (guint points = series->points->len; points >= 3 && !fit.points; points--)
        fit = fit_first(series, points);
    return fit;
}
