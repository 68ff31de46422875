#include "compare/changes.h"

#include "compare/command_counts.h"
#include "report/figure.h"
#include "report/metric.h"
#include "report/rows.h"
#include "report/steady.h"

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
    g_clear_pointer(&change->grown, g_array_unref);
    g_free(change);
}

static const char *state_of(const struct result *result)
{
    if (!result)
        return "absent";
    return row_ended_well(result) && !row_is_measured(result) ? "unknown" : row_status_word(result);
}

static void find_status(GPtrArray *changes, const struct row_pair *pair)
{
    const char *before = state_of(pair->before), *after = state_of(pair->after);
    if (strcmp(before, after) == 0)
        return;
    struct change *change = add(changes, pair, "status", before, after);
    const char *reason = pair->after ? pair->after->reason : NULL;
    if (!pair->after && pair->before->command && pair->before->command->part_of) {
        change->note = g_strdup("the function is gone, or made no system call");
        return;
    }
    if (pair->before && pair->before->versus) { /* which conditions to try is each run's choice */
        change->note = g_strdup(reason);
        return;
    }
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
    g_autofree char *field = g_strjoin(".", metric->name, name, NULL);
    struct change *change = add(changes, pair, field, figure_beside(before, after).text,
                                figure_beside(after, before).text);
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

/* The sites that stand behind a change: a call's up to that owner, or a command's steady ones. */
struct suspects {
    enum whose last;
    bool only_steady;
    unsigned evidence;
};

static GPtrArray *suspected_sites(const struct result *result, const struct suspects *suspects)
{
    GPtrArray *sites = g_ptr_array_new();
    for (guint i = 0; i < result->sites->len; i++) {
        struct site *site = result->sites->pdata[i];
        if (site->whose <= suspects->last &&
            (!suspects->only_steady || site_steady(site, suspects->evidence) > 0))
            g_ptr_array_add(sites, site);
    }
    return sites;
}

/* For the changes from `first` on that are rises of one system call, and have no sites yet. */
static void name_sites(GPtrArray *changes, guint first, const struct row_pair *pair,
                       struct suspects suspects)
{
    if (!pair->before->sites || !pair->after->sites || first == changes->len)
        return;
    g_autoptr(GHashTable) rises = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = first; i < changes->len; i++) {
        struct change *change = changes->pdata[i];
        char *dot = strchr(change->field, '.');
        if (!dot || change->after_value <= change->before_value ||
            (change->grown && change->grown->len > 0) || (suspects.only_steady && change->is_noise))
            continue;
        if (!change->grown)
            change->grown = g_array_new(FALSE, FALSE, sizeof(struct growth));
        g_hash_table_insert(rises, dot + 1, change->grown);
    }
    g_autoptr(GPtrArray) before = suspected_sites(pair->before, &suspects);
    g_autoptr(GPtrArray) after = suspected_sites(pair->after, &suspects);
    g_autoptr(GArray) grown =
        growth_between(before, after, suspects.only_steady ? &suspects.evidence : NULL,
                       pair->after->syscalls->calls);
    for (guint i = 0; i < grown->len; i++) {
        const struct growth *growth = &g_array_index(grown, struct growth, i);
        GArray *list = g_hash_table_lookup(rises, growth->site->syscall);
        if (list)
            g_array_append_vals(list, growth, 1);
    }
}

static void add_movement(GPtrArray *changes, const struct row_pair *pair,
                         const struct movement *moved)
{
    g_autofree char *field = moved->of_sleeps
                                 ? g_strdup(moved->of_sleeps)
                                 : g_strjoin(".", metrics[moved->metric].name, moved->name, NULL);
    g_autofree char *before = range_text(moved->before), *after = range_text(moved->after);
    struct change *change = add(changes, pair, field, before, after);
    change->before_value = moved->before.least;
    change->after_value = moved->after.least;
    /* Of two stopped runs, one may only have been stopped later. */
    change->fails =
        moved->certainty == MOVED_SURELY && moved->order > 0 && !row_is_stopped(pair->after);
    change->is_untold = moved->certainty == MOVED_UNTOLD && moved->order > 0;
    change->is_noise = moved->certainty == MOVED_BY_NOISE;
    change->note = g_strdup(change->is_noise ? "up to scheduling, memory or the clock, so not gated"
                            : moved->certainty == MOVED_UNTOLD && !(moved->of_sleeps && moved->note)
                                ? "it varies too much to tell"
                                : moved->note);
    if (moved->of_sleeps && change->fails && pair->before->sleeps && pair->after->sleeps)
        change->grown = growth_between(pair->before->sleeps, pair->after->sleeps, NULL, 1);
}

/* Sites are those of one run, in which others may have grown by chance. */
static void keep_sites_of_movement(GArray *grown, const struct movement *moved)
{
    guint kept = 0;
    for (guint i = 0; i < grown->len; i++)
        if (movement_is_at(moved, g_array_index(grown, struct growth, i).site))
            g_array_index(grown, struct growth, kept++) = g_array_index(grown, struct growth, i);
    g_array_set_size(grown, kept > 0 ? kept : grown->len);
}

static void find_commands_counts(GPtrArray *changes, const struct row_pair *pair)
{
    if (!pair->before->syscalls || !pair->after->syscalls)
        return;
    g_autoptr(GArray) movements = movements_between(pair->before, pair->after);
    guint first = changes->len;
    for (guint i = 0; i < movements->len; i++)
        add_movement(changes, pair, &g_array_index(movements, struct movement, i));
    unsigned evidence = steady_evidence(pair->before) & steady_evidence(pair->after);
    if (!(evidence & HAS_STACKS))
        return;
    name_sites(changes, first, pair, (struct suspects){WHOSE_RUNTIME, true, evidence});
    name_sites(changes, first, pair, (struct suspects){.last = WHOSE_RUNTIME});
    for (guint i = 0; i < movements->len; i++) {
        const struct movement *moved = &g_array_index(movements, struct movement, i);
        const struct change *change = changes->pdata[first + i];
        if (change->fails && change->grown && moved->name &&
            !name_can_be_steady(moved->name, evidence))
            keep_sites_of_movement(change->grown, moved);
    }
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
    guint first = changes->len;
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
    enum whose last = metric == &metrics[METRIC_TOTAL] ? WHOSE_ELSEWHERE : WHOSE_OWN;
    if (metric->uses & METRIC_IS_GATED && names)
        name_sites(changes, first, pair, (struct suspects){.last = last});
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

static bool has_commands_counts(const struct result *result)
{
    return result && row_is_command(result) && result->syscalls;
}

bool pair_is_comparable(const struct row_pair *pair)
{
    const struct result *before = pair->before, *after = pair->after;
    if (row_is_measured(before) && row_is_measured(after))
        return true;
    if (!has_commands_counts(before) || !has_commands_counts(after) ||
        row_is_stopped(before) != row_is_stopped(after))
        return false;
    return row_is_stopped(before) || before->command->exit_status == after->command->exit_status;
}

const char *pair_lost_part(const struct row_pair *pair, const struct comparison *comparison)
{
    bool gates_time = !isnan(comparison->max_slowdown);
    const struct syscalls *before = pair->before->syscalls, *after = pair->after->syscalls;
    enum why why = result_why(pair->after, "syscalls");
    if (!before != !after || row_is_stopped(pair->after) ||
        (!gates_time && !after && (why == WHY_NO_TRACER || why == WHY_MAYBE_RUNTIMES)))
        return "syscalls";
    if (before && !isnan(before->total.per_call) && isnan(after->total.per_call))
        return "total";
    /* Where there were such waits before, their number varies as that of any loop's sleeps. */
    if (sleeps_count(pair->after->sleeps, UNPLACED_SLEEPS) >
        CHANCE_DEVIATIONS * sleeps_count(pair->before->sleeps, UNPLACED_SLEEPS))
        return "sleeps";
    if (before && before->unattributed.count == 0 && after->unattributed.count > 0)
        return "unattributed";
    return gates_time && pair->before->time && !pair->after->time ? "time" : NULL;
}

void changes_find(GPtrArray *changes, const struct row_pair *pair)
{
    const struct result *before = pair->before, *after = pair->after;
    find_status(changes, pair);
    if (!pair_is_comparable(pair))
        return;
    if (g_strcmp0(before->call, after->call) != 0)
        add(changes, pair, "call", before->call, after->call);
    if (row_is_command(before) && row_is_command(after)) {
        find_commands_counts(changes, pair);
        return;
    }
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (metric->uses & METRIC_IS_GATED)
            find_metric(changes, pair, metric);
    find_path(changes, pair);
    find_cache(changes, pair);
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (!(metric->uses & METRIC_IS_GATED))
            find_metric(changes, pair, metric);
}
