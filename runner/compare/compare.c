#include "compare/compare.h"

#include "base/clock.h"
#include "base/tables.h"
#include "compare/caveats.h"
#include "compare/changes.h"
#include "compare/facts.h"
#include "compare/labels.h"
#include "compare/shifts.h"
#include "report/cost.h"
#include "report/id.h"
#include "report/rows.h"

#include <math.h>

/* A crossing has a fast and a slow mode on some CPUs, and stays in one for a whole run. */
#define LIBFFI_DRIFT_NS 15.0

static void difference_free(void *data)
{
    struct difference *difference = data;
    g_free(difference->key);
    g_free(difference->before);
    g_free(difference->after);
    g_free(difference);
}

static void speed_free(void *data)
{
    g_free(((struct speed *)data)->probe);
    g_free(data);
}

static void find_differences(struct comparison *comparison, const struct report *const *both)
{
    g_autoptr(GPtrArray) facts = facts_that_differ(both, 2);
    for (guint i = 0; i < facts->len; i++) {
        const struct fact *fact = facts->pdata[i];
        g_autofree char **texts = fact_texts(fact, both, 2);
        struct difference difference = {fact->section, g_strdup(fact->key), texts[0], texts[1]};
        g_ptr_array_add(comparison->differences, g_memdup2(&difference, sizeof difference));
    }
}

static char *exact_key(const struct result *result)
{
    return g_strdup_printf("%d %s", result->cpu, result->id);
}

/* Maps each result of `after` to its earlier self: the one on the same CPU, or else one of its id
 * that is left over, since which CPU is quiet differs from run to run. Leaves the others in
 * `unmatched`. */
static GHashTable *match_rows(const struct report *before, const struct report *after,
                              GHashTable *unmatched)
{
    GHashTable *earlier = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_cpu = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < before->results->len; i++) {
        g_hash_table_insert(by_cpu, exact_key(before->results->pdata[i]),
                            before->results->pdata[i]);
        g_hash_table_add(unmatched, before->results->pdata[i]);
    }
    for (guint i = 0; i < after->results->len; i++) {
        g_autofree char *key = exact_key(after->results->pdata[i]);
        struct result *same = g_hash_table_lookup(by_cpu, key);
        if (g_hash_table_remove(unmatched, same))
            g_hash_table_insert(earlier, after->results->pdata[i], same);
    }

    g_autoptr(GHashTable) left_over = groups_new(); /* by id, the first last */
    for (guint i = before->results->len; i-- > 0;) {
        const struct result *result = before->results->pdata[i];
        if (g_hash_table_contains(unmatched, result))
            groups_add(left_over, result->id, result);
    }
    for (guint i = 0; i < after->results->len; i++) {
        struct result *result = after->results->pdata[i];
        GPtrArray *left = g_hash_table_lookup(left_over, result->id);
        if (!left || left->len == 0 || g_hash_table_contains(earlier, result))
            continue;
        struct result *next = g_ptr_array_steal_index(left, left->len - 1);
        g_hash_table_remove(unmatched, next);
        g_hash_table_insert(earlier, result, next);
    }
    return earlier;
}

static GArray *pair_rows(const struct report *before, const struct report *after)
{
    g_autoptr(GHashTable) unmatched = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) earlier = match_rows(before, after, unmatched);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct row_pair));
    for (guint i = 0; i < after->results->len; i++) {
        const struct result *result = after->results->pdata[i];
        struct row_pair pair = {result->id, row_cpu(after, result),
                                g_hash_table_lookup(earlier, result), result};
        if (pair.cpu == NO_CPU && pair.before)
            pair.cpu = row_cpu(before, pair.before);
        g_array_append_val(pairs, pair);
    }
    for (guint i = 0; i < before->results->len; i++) {
        const struct result *result = before->results->pdata[i];
        struct row_pair pair = {result->id, row_cpu(before, result), result, NULL};
        if (g_hash_table_contains(unmatched, result))
            g_array_append_val(pairs, pair);
    }
    return pairs;
}

static void add_speed(struct comparison *comparison, const struct row_pair *pair,
                      struct speed speed)
{
    speed.id = pair->id;
    speed.cpu = pair->cpu;
    speed.probe = row_name(pair->id, pair->cpu);
    speed.percent = 100 * (speed.after / speed.before - 1);
    if (!isfinite(speed.percent))
        speed.percent = NAN;
    speed.fails = speed.trend == TREND_SLOWER && !isnan(comparison->max_slowdown);
    comparison->failures += speed.fails;
    g_ptr_array_add(speed.copies ? comparison->throughputs : comparison->times,
                    g_memdup2(&speed, sizeof speed));
}

/* A change stands only if neither the CPU's own change of speed nor libffi explains it. */
static enum trend unexplained(const struct comparison *comparison, const struct row_pair *pair,
                              enum trend trend, double before_ns, double after_ns)
{
    if (trend == TREND_UNDECIDED)
        return trend;
    bool stands =
        trend ==
            trend_of_figures(before_ns * comparison->cpu_slowdown, after_ns, comparison->drift) &&
        !(id_matches(pair->after->id, "ffi") && fabs(after_ns - before_ns) <= LIBFFI_DRIFT_NS);
    return stands ? trend : TREND_SAME;
}

static void compare_times(struct comparison *comparison, const struct row_pair *pair)
{
    const struct timing *before = pair->before->time, *after = pair->after->time;
    if (before && after)
        add_speed(
            comparison, pair,
            (struct speed){.before = before->median_ns,
                           .after = after->median_ns,
                           .trend = unexplained(comparison, pair,
                                                trend_of_times(before, after, comparison->drift),
                                                before->median_ns, after->median_ns)});
}

/* All its threads' time but their idle waits; NAN for any row but a profile's. */
static double busy_ns(const struct result *result)
{
    if (result->syscalls || result->time || !row_has_unit(result, UNIT_TIME))
        return NAN;
    return result->command->user_ns + cost_in(cost_of_sites(result->sites), UNIT_TIME);
}

/* One run gives no range, so this verdict comes only on request. A traced run's time is too much
 * the tracer's to have one. */
static void compare_profiles(struct comparison *comparison, const struct row_pair *pair)
{
    double before = busy_ns(pair->before), after = busy_ns(pair->after);
    if (!isnan(comparison->max_slowdown + before + after))
        add_speed(comparison, pair,
                  (struct speed){.before = before,
                                 .after = after,
                                 .trend = trend_of_figures(before, after, comparison->drift)});
}

static double ns_per_call(const struct scale_point *point)
{
    return point->copies * NS_PER_SECOND / point->per_second;
}

static void compare_throughputs(struct comparison *comparison, const struct row_pair *pair)
{
    const GArray *earlier = pair->before->scale, *later = pair->after->scale;
    if (!earlier || !later)
        return;
    g_autoptr(GHashTable) by_copies = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < earlier->len; i++) {
        struct scale_point *point = &g_array_index(earlier, struct scale_point, i);
        g_hash_table_insert(by_copies, GUINT_TO_POINTER(point->copies), point);
    }
    for (guint i = 0; i < later->len; i++) {
        const struct scale_point *after = &g_array_index(later, struct scale_point, i);
        const struct scale_point *before =
            g_hash_table_lookup(by_copies, GUINT_TO_POINTER(after->copies));
        if (!before)
            continue;
        double before_ns = ns_per_call(before), after_ns = ns_per_call(after);
        enum trend trend = trend_of_figures(before_ns, after_ns, comparison->drift);
        add_speed(
            comparison, pair,
            (struct speed){.copies = after->copies,
                           .before = before->per_second,
                           .after = after->per_second,
                           .trend = unexplained(comparison, pair, trend, before_ns, after_ns)});
    }
}

static void compare_rows(struct comparison *comparison)
{
    const GArray *pairs = comparison->pairs;
    g_autoptr(GArray) measured = g_array_new(FALSE, FALSE, sizeof(struct row_pair));
    for (guint i = 0; i < pairs->len; i++) {
        const struct row_pair *pair = &g_array_index(pairs, struct row_pair, i);
        changes_find(comparison->changes, pair);
        struct shifts *shifts = shifts_between(pair);
        if (shifts)
            g_ptr_array_add(comparison->shifts, shifts);
        if (!pair_is_comparable(pair))
            continue;
        g_array_append_vals(measured, pair, 1);
        comparison->untold += pair_lost_part(pair, comparison) != NULL;
        compare_times(comparison, pair);
        compare_profiles(comparison, pair);
        compare_throughputs(comparison, pair);
    }
    for (guint i = 0; i < comparison->changes->len; i++)
        comparison->failures += ((const struct change *)comparison->changes->pdata[i])->fails;
    comparison->probes = measured->len;
    caveats_add(comparison, measured);
}

struct comparison *compare_reports(const struct report *before, const char *before_file,
                                   const struct report *after, const char *after_file,
                                   double max_slowdown)
{
    const struct report *const both[] = {before, after};
    g_autofree char **labels = labels_of(both, (const char *[]){before_file, after_file}, 2);
    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){
        .before = before,
        .after = after,
        .before_label = labels[0],
        .after_label = labels[1],
        .max_slowdown = max_slowdown,
        .drift = isnan(max_slowdown) ? DEFAULT_DRIFT_PERCENT : max_slowdown,
        .cpu_slowdown = cpu_slowdown_between(before, after),
        .pairs = pair_rows(before, after),
        .differences = g_ptr_array_new_with_free_func(difference_free),
        .changes = g_ptr_array_new_with_free_func(change_free),
        .shifts = g_ptr_array_new_with_free_func(shifts_free),
        .times = g_ptr_array_new_with_free_func(speed_free),
        .throughputs = g_ptr_array_new_with_free_func(speed_free),
        .warnings = warnings_new(),
    };
    find_differences(comparison, both);
    compare_rows(comparison);
    return comparison;
}

enum exit_status comparison_status(const struct comparison *comparison)
{
    if (comparison->failures > 0)
        return EXIT_GATE;
    bool lacks_times = !isnan(comparison->max_slowdown) &&
                       comparison->times->len + comparison->throughputs->len == 0;
    return comparison->untold > 0 || comparison->probes == 0 || lacks_times ? EXIT_FAULT
                                                                            : EXIT_DONE;
}

void comparison_free(struct comparison *comparison)
{
    if (!comparison)
        return;
    g_free(comparison->before_label);
    g_free(comparison->after_label);
    g_array_unref(comparison->pairs);
    g_ptr_array_unref(comparison->differences);
    g_ptr_array_unref(comparison->changes);
    g_ptr_array_unref(comparison->shifts);
    g_ptr_array_unref(comparison->times);
    g_ptr_array_unref(comparison->throughputs);
    g_ptr_array_unref(comparison->warnings);
    g_free(comparison);
}
