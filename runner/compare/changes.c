#include "compare/changes.h"

#include "report/figure.h"
#include "report/metric.h"
#include "report/rows.h"

#include <math.h>
#include <string.h>

#define UNSTEADY_NOTE "unsteady, so not gated"

static struct change *add(GPtrArray *changes, const struct row_pair *pair, const char *field,
                          const char *before, const char *after)
{
    struct change *change = g_new(struct change, 1);
    *change = (struct change){
        .id = pair->id,
        .cpu = pair->cpu,
        .probe = row_name(pair->id, pair->cpu),
        .field = g_strdup(field),
        .before = g_strdup(before),
        .after = g_strdup(after),
        .before_value = NAN,
        .after_value = NAN,
    };
    g_ptr_array_add(changes, change);
    return change;
}

void change_free(void *data)
{
    struct change *change = data;
    g_free(change->probe);
    g_free(change->field);
    g_free(change->before);
    g_free(change->after);
    g_free(change->note);
    g_free(change);
}

static const char *state_of(const struct result *result)
{
    if (!result)
        return "absent";
    return result->status == STATUS_OK && !row_is_measured(result) ? "unknown"
                                                                   : status_name(result->status);
}

static void find_status(GPtrArray *changes, const struct row_pair *pair)
{
    const char *before = state_of(pair->before), *after = state_of(pair->after);
    if (strcmp(before, after) == 0)
        return;
    struct change *change = add(changes, pair, "status", before, after);
    const char *reason = pair->after ? pair->after->reason : NULL;
    change->fails = row_is_measured(pair->before);
    change->note = change->fails
                       ? g_strconcat("no longer measured", reason ? ": " : NULL, reason, NULL)
                       : g_strdup(reason);
}

static double unattributed(const struct result *result, const char *name)
{
    const struct tally *doubtful = &result->syscalls->unattributed;
    return name ? tally_get(doubtful, name) : tally_total(doubtful);
}

static void find_count(GPtrArray *changes, const struct row_pair *pair, const struct metric *metric,
                       const char *name, struct count before, struct count after)
{
    struct count_change found = count_compare(before, after);
    if (found.order == 0 || found.kind == CHANGE_WITHIN_CHANCE)
        return;
    g_autofree char *key = g_strconcat(metric->name, name ? "." : NULL, name, NULL);
    struct change *change = add(changes, pair, key, figure_count(before.value, before.calls).text,
                                figure_count(after.value, after.calls).text);
    change->before_value = before.value;
    change->after_value = after.value;
    if (found.kind == CHANGE_WITHIN_MOVEMENT)
        change->note = g_strdup(UNSTEADY_NOTE);
    else if (metric == &metrics[METRIC_SYSCALLS] && found.order > 0 &&
             count_compare(after, count_exactly(before.value + unattributed(pair->before, name)))
                     .order >= 0)
        change->note = g_strdup("unattributed before, so not gated");
    else
        change->fails = metric->uses & METRIC_IS_GATED && found.order > 0;
}

static bool has_elsewhere(const struct result *result)
{
    struct tally elsewhere = counts_elsewhere(result->syscalls, NULL);
    bool has = elsewhere.count > 0;
    tally_clear(&elsewhere);
    return has;
}

static void find_metric(GPtrArray *changes, const struct row_pair *pair,
                        const struct metric *metric)
{
    struct reading before = metric_read(metric, pair->before),
                   after = metric_read(metric, pair->after);
    if (!(metric->uses & METRIC_IS_COMPARED) || isnan(before.value) || isnan(after.value))
        return;
    /* A total of the calling thread's alone would only say all again. */
    if (metric == &metrics[METRIC_TOTAL] && !has_elsewhere(pair->before) &&
        !has_elsewhere(pair->after))
        return;
    if (metric->uses & METRIC_IS_GATED || !before.by_name)
        find_count(changes, pair, metric, NULL, metric_count(metric, pair->before, NULL),
                   metric_count(metric, pair->after, NULL));
    g_autoptr(GArray) names = before.by_name ? counts_pair_up(before.by_name, after.by_name) : NULL;
    for (guint i = 0; names && i < names->len; i++) {
        const struct count_pair *amounts = &g_array_index(names, struct count_pair, i);
        find_count(changes, pair, metric, amounts->name,
                   metric_count_of(metric, pair->before, amounts->name, amounts->before),
                   metric_count_of(metric, pair->after, amounts->name, amounts->after));
    }
}

static void find_path(GPtrArray *changes, const struct row_pair *pair)
{
    enum path before = pair->before->path, after = pair->after->path;
    if (before == after || before == PATH_UNKNOWN || after == PATH_UNKNOWN)
        return;
    struct change *change = add(changes, pair, "path", path_name(before), path_name(after));
    /* A rate that varies carries the path into `amortized` and out of it. */
    const struct metric *own = &metrics[METRIC_SYSCALLS];
    struct count_change rate =
        count_compare(metric_count(own, pair->before, NULL), metric_count(own, pair->after, NULL));
    bool by_rate = before == PATH_AMORTIZED || after == PATH_AMORTIZED;
    if (by_rate && rate.kind != CHANGE_IS_REAL)
        change->note = g_strdup(rate.kind == CHANGE_WITHIN_CHANCE ? "within chance, so not gated"
                                                                  : UNSTEADY_NOTE);
    else
        change->fails = after > before;
}

static void find_cache(GPtrArray *changes, const struct row_pair *pair)
{
    enum truth before = row_cached(pair->before), after = row_cached(pair->after);
    if (before != after && before != UNKNOWN && after != UNKNOWN)
        add(changes, pair, "cached", truth_name(before), truth_name(after));

    enum truth was_stale = row_stale(pair->before), is_stale = row_stale(pair->after);
    if (was_stale == is_stale || (was_stale != YES && is_stale != YES))
        return;
    struct change *change =
        add(changes, pair, "stale", truth_name(was_stale), truth_name(is_stale));
    if (is_stale == YES) {
        change->fails = was_stale == NO || before == NO; /* what isn't cached can't be stale */
        change->note = g_strdup_printf("after %s", pair->after->cache->stale_after);
    }
}

void changes_find(GPtrArray *changes, const struct row_pair *pair)
{
    const struct result *before = pair->before, *after = pair->after;
    find_status(changes, pair);
    if (!row_is_measured(before) || !row_is_measured(after))
        return;
    if (g_strcmp0(before->call, after->call) != 0)
        add(changes, pair, "call", before->call, after->call);
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (metric->uses & METRIC_IS_GATED)
            find_metric(changes, pair, metric);
    find_path(changes, pair);
    find_cache(changes, pair);
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (!(metric->uses & METRIC_IS_GATED))
            find_metric(changes, pair, metric);
}
