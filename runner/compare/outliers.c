#include "compare/outliers.h"

#include "base/tables.h"
#include "compare/drift.h"
#include "report/metric.h"
#include "report/rows.h"
#include "report/stats.h"

#include <math.h>

/* One side of a verdict. Each is voted on apart, so that a report which doesn't know one side, as
 * after --no-count, neither sways that vote nor is marked for it. */
struct aspect {
    const char *name;
    char *(*describe)(const struct result *result); /* NULL when unknown */
};

static char *describe_status(const struct result *result)
{
    return g_strdup(result ? status_name(result->status) : "absent");
}

static bool is_ok(const struct result *result)
{
    return result && result->status == STATUS_OK;
}

static char *describe_path(const struct result *result)
{
    return is_ok(result) && result->path != PATH_UNKNOWN ? g_strdup(path_name(result->path)) : NULL;
}

static bool has_steady_count(const struct result *result)
{
    return is_ok(result) && result->syscalls &&
           !count_is_unsteady(metric_count(&metrics[METRIC_SYSCALLS], result, NULL));
}

/* Fractions are estimates, so only their names take part in the vote. */
static char *describe_counts(const struct metric *metric, const struct result *result)
{
    struct count sum = is_ok(result) ? metric_count(metric, result, NULL) : count_exactly(NAN);
    if (isnan(sum.value) || count_is_unsteady(sum))
        return NULL;
    g_autoptr(GArray) names =
        counts_pair_up(metric_read(metric, result).by_name, &(struct tally){0});
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        const struct count_pair *count = &g_array_index(names, struct count_pair, i);
        if (count->before > 0)
            g_string_append_printf(text, "%s %.0f,", count->name,
                                   count_is_whole(count->before) ? count->before : -1);
    }
    return g_string_free(text, FALSE);
}

static char *describe_syscalls(const struct result *result)
{
    return describe_counts(&metrics[METRIC_SYSCALLS], result);
}

static char *describe_total(const struct result *result)
{
    return describe_counts(&metrics[METRIC_TOTAL], result);
}

static char *describe_cached(const struct result *result)
{
    return is_ok(result) && row_cached(result) ? g_strdup(truth_name(row_cached(result))) : NULL;
}

static char *describe_stale(const struct result *result)
{
    return is_ok(result) && row_stale(result) ? g_strdup(truth_name(row_stale(result))) : NULL;
}

static const struct aspect aspects[] = {
    {"status", describe_status},  {"path", describe_path},    {"syscalls", describe_syscalls},
    {"syscalls", describe_total}, {"cache", describe_cached}, {"cache", describe_stale},
};

/* Where votes tie, the better verdict counts as the usual one, so that the worse is marked. */
static bool is_better(const struct result *a, const struct result *b)
{
    if (!is_ok(a) || !is_ok(b))
        return is_ok(a);
    if (a->path != b->path && a->path != PATH_UNKNOWN && b->path != PATH_UNKNOWN)
        return a->path < b->path;
    if (a->syscalls && b->syscalls && a->syscalls->per_call != b->syscalls->per_call)
        return a->syscalls->per_call < b->syscalls->per_call;
    return row_stale(a) != YES && row_stale(b) == YES;
}

static const struct result *result_of(const GPtrArray *cells, guint index)
{
    return ((const struct merge_cell *)cells->pdata[index])->result;
}

static void mark_minority(struct merge_row *row, unsigned columns, const struct aspect *aspect)
{
    g_autoptr(GHashTable) groups = groups_new();
    g_autofree const GPtrArray **group_of = g_new0(const GPtrArray *, columns);
    for (unsigned i = 0; i < columns; i++) {
        g_autofree char *verdict = aspect->describe(row->cells[i].result);
        group_of[i] = verdict ? groups_add(groups, verdict, &row->cells[i]) : NULL;
    }
    const GPtrArray *usual = NULL;
    for (unsigned i = 0; i < columns; i++) {
        const GPtrArray *group = group_of[i];
        if (group &&
            (!usual || group->len > usual->len ||
             (group->len == usual->len && is_better(result_of(group, 0), result_of(usual, 0)))))
            usual = group;
    }
    for (unsigned i = 0; i < columns; i++)
        if (group_of[i] && group_of[i] != usual && !row->cells[i].odd)
            row->cells[i].odd = row->cells[i].result ? aspect->name : "absent";
}

static int by_count(const void *a, const void *b)
{
    double x = (*(struct merge_cell *const *)a)->result->syscalls->per_call;
    double y = (*(struct merge_cell *const *)b)->result->syscalls->per_call;
    return (x > y) - (x < y);
}

static void mark_fractions(struct merge_row *row, unsigned columns)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    for (unsigned i = 0; i < columns; i++)
        if (!row->cells[i].odd && has_steady_count(row->cells[i].result))
            g_ptr_array_add(cells, &row->cells[i]);
    if (cells->len == 0)
        return;
    g_ptr_array_sort(cells, by_count);
    row->usual = result_of(cells, (cells->len - 1) / 2);
    for (guint i = 0; i < cells->len; i++) {
        struct count usual = metric_count(&metrics[METRIC_SYSCALLS], row->usual, NULL);
        struct count own = metric_count(&metrics[METRIC_SYSCALLS], result_of(cells, i), NULL);
        /* Whole counts agree by now, and would hide a fraction's change in their sum. */
        double whole = floor(fmin(own.value, usual.value));
        own.value -= whole;
        usual.value -= whole;
        struct count_change change = count_compare(usual, own);
        if (change.order != 0 && change.kind == CHANGE_IS_REAL)
            ((struct merge_cell *)cells->pdata[i])->odd = "syscalls";
    }
}

static int by_time(const void *a, const void *b)
{
    double x = (*(struct merge_cell *const *)a)->result->time->median_ns;
    double y = (*(struct merge_cell *const *)b)->result->time->median_ns;
    return (x > y) - (x < y);
}

static void mark_times(struct merge_row *row, unsigned columns)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    g_autofree double *medians = g_new(double, columns);
    for (unsigned i = 0; i < columns; i++)
        if (is_ok(row->cells[i].result) && row->cells[i].result->time) {
            medians[cells->len] = row->cells[i].result->time->median_ns;
            g_ptr_array_add(cells, &row->cells[i]);
        }
    row->median_ns = stats_median(medians, cells->len);
    g_ptr_array_sort(cells, by_time);
    for (guint i = 0; i < cells->len; i++) {
        struct merge_cell *cell = cells->pdata[i];
        enum trend trend = trend_of_times(result_of(cells, (cells->len - 1) / 2)->time,
                                          cell->result->time, DEFAULT_DRIFT_PERCENT);
        if (trend == TREND_SLOWER || trend == TREND_FASTER)
            cell->odd_time = trend_name(trend);
    }
}

void outliers_mark_row(struct merge_row *row, unsigned columns)
{
    for (size_t i = 0; i < G_N_ELEMENTS(aspects); i++)
        mark_minority(row, columns, &aspects[i]);
    mark_fractions(row, columns);
    mark_times(row, columns);
    for (unsigned i = 0; i < columns; i++)
        if (!row->usual && !row->cells[i].odd)
            row->usual = row->cells[i].result;
}

void outliers_mark_fact(struct merge_fact *fact, unsigned columns)
{
    /* Boyer and Moore's vote: the only value that can have a majority. */
    const char *usual = NULL;
    unsigned lead = 0, votes = 0;
    for (unsigned i = 0; i < columns; i++) {
        if (lead == 0)
            usual = fact->values[i];
        lead = g_strcmp0(fact->values[i], usual) == 0 ? lead + 1 : lead - 1;
    }
    for (unsigned i = 0; i < columns; i++)
        votes += g_strcmp0(fact->values[i], usual) == 0;
    for (unsigned i = 0; i < columns; i++)
        fact->odd[i] = 2 * votes > columns && g_strcmp0(fact->values[i], usual) != 0;
}
