#include "compare/changes.h"

#include "report/counts.h"
#include "report/figure.h"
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

static double per_call(const struct result *result)
{
    return result->syscalls ? result->syscalls->per_call : NAN;
}

static double calls_watched(const struct result *result)
{
    return result->syscalls ? result->syscalls->calls : NAN;
}

static void find_count(GPtrArray *changes, const struct row_pair *pair, const char *field,
                       struct count_pair counts, bool gated)
{
    /* The shorter watch decides how much one event is. */
    double calls = fmin(calls_watched(pair->before), calls_watched(pair->after));
    int order = count_compare(counts.after, counts.before, calls);
    if (order == 0 || isnan(counts.before) || isnan(counts.after) ||
        (gated && count_within_chance(counts.before, counts.after, pair->before, pair->after)))
        return;
    g_autofree char *key = g_strconcat(field, counts.name ? "." : NULL, counts.name, NULL);
    struct change *change =
        add(changes, pair, key, figure_count(counts.before, calls_watched(pair->before)).text,
            figure_count(counts.after, calls_watched(pair->after)).text);
    change->before_value = counts.before;
    change->after_value = counts.after;
    if (gated && (count_may_move(pair->before, counts.name, counts.before) ||
                  count_may_move(pair->after, counts.name, counts.after)))
        change->note = g_strdup(UNSTEADY_NOTE);
    else
        change->fails = gated && order > 0;
}

static void find_names(GPtrArray *changes, const struct row_pair *pair, const char *field,
                       const struct tally *before, const struct tally *after, bool gated)
{
    g_autoptr(GArray) names = counts_pair_up(before, after);
    for (guint i = 0; i < names->len; i++)
        find_count(changes, pair, field, g_array_index(names, struct count_pair, i), gated);
}

static void find_path(GPtrArray *changes, const struct row_pair *pair)
{
    enum path before = pair->before->path, after = pair->after->path;
    if (before == after || before == PATH_UNKNOWN || after == PATH_UNKNOWN)
        return;
    struct change *change = add(changes, pair, "path", path_name(before), path_name(after));
    /* A rate that moves carries the path into `amortized` and out of it. */
    bool by_rate = before == PATH_AMORTIZED || after == PATH_AMORTIZED;
    if (by_rate && (count_is_unsteady(pair->before) || count_is_unsteady(pair->after)))
        change->note = g_strdup(UNSTEADY_NOTE);
    else if (by_rate && count_within_chance(per_call(pair->before), per_call(pair->after),
                                            pair->before, pair->after))
        change->note = g_strdup("within chance, so not gated");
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
    bool counted = before->syscalls && after->syscalls;
    if (counted) {
        struct count_pair totals = {NULL, before->syscalls->per_call, after->syscalls->per_call};
        find_count(changes, pair, "syscalls", totals, true);
        find_names(changes, pair, "syscalls", &before->syscalls->by_name, &after->syscalls->by_name,
                   true);
    }
    find_path(changes, pair);
    find_cache(changes, pair);
    if (before->vdso && after->vdso)
        find_names(changes, pair, "vdso", &before->vdso->by_name, &after->vdso->by_name, false);
    /* A first call also holds whatever its runtime happened to set up just then. */
    if (counted)
        find_names(changes, pair, "first_call", &before->syscalls->first_call,
                   &after->syscalls->first_call, false);
    if (before->detail && after->detail) {
        struct count_pair steps = {NULL, before->detail->instructions, after->detail->instructions};
        find_count(changes, pair, "instructions", steps, false);
    }
}
