#include "report/counts.h"

#include "report/figure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FRACTION_TOLERANCE 0.05
#define WHOLE_CALL (1 - FRACTION_TOLERANCE) /* beside fractions that may differ by that much */
#define ROUNDING 1e-9 /* what a sum of doubles, or a trip through JSON, may be off by */

enum { NAMES_SHOWN = 8 };

struct count count_exactly(double value)
{
    return (struct count){value, NAN, EVEN, value};
}

bool count_is_whole(double value)
{
    return fabs(value - round(value)) <= ROUNDING * fmin(value, 1);
}

bool count_is_unsteady(struct count count)
{
    return count.variation > BY_CHANCE;
}

static bool are_same(double low, double high, double calls)
{
    if (count_is_whole(low) || count_is_whole(high))
        return count_is_whole(low) && count_is_whole(high) && round(low) == round(high);
    double tolerance = fmax(FRACTION_TOLERANCE * high, calls > 0 ? 1 / calls : 0);
    return high - low <= tolerance * (1 + ROUNDING) && high - low < WHOLE_CALL;
}

struct count_change count_compare(struct count before, struct count after)
{
    bool rose = after.value > before.value;
    struct count low = rose ? before : after, high = rose ? after : before;
    double calls = fmin(before.calls, after.calls);
    if (are_same(low.value, high.value, calls))
        return (struct count_change){0, CHANGE_IS_REAL};
    struct count_change change = {rose ? 1 : -1, CHANGE_IS_REAL};
    double deviation = sqrt((high.value + low.value - 2 * floor(low.value)) / calls);
    if (count_is_unsteady(low) || count_is_unsteady(high)) {
        if (high.value - low.most < WHOLE_CALL || isinf(high.most))
            change.kind = CHANGE_WITHIN_MOVEMENT;
    } else if (low.variation == BY_CHANCE || high.variation == BY_CHANCE) {
        if (high.value - low.value < fmin(CHANCE_DEVIATIONS * deviation, WHOLE_CALL))
            change.kind = CHANGE_WITHIN_CHANCE;
    }
    return change;
}

bool count_falls_short_by_chance(struct count count, double whole)
{
    struct count lack = {whole - count.value, count.calls, BY_CHANCE, 0};
    return count_is_whole(whole) && lack.value > 0 && lack.value <= FRACTION_TOLERANCE &&
           count_compare(count_exactly(0), lack).kind == CHANGE_WITHIN_CHANCE;
}

char *counts_text(const struct tally *counts, double calls)
{
    g_autoptr(GArray) sorted = tally_sorted(counts);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(sorted->len, NAMES_SHOWN); i++) {
        const struct tally_entry *entry = &g_array_index(sorted, struct tally_entry, i);
        g_string_append_printf(text, "%s%s %.80s", i ? ", " : "",
                               figure_count(entry->amount, calls).text, entry->name);
    }
    if (counts->count > NAMES_SHOWN)
        g_string_append_printf(text, " and %zu more", counts->count - NAMES_SHOWN);
    return g_string_free(text, FALSE);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct count_pair *)a)->name, ((const struct count_pair *)b)->name);
}

GArray *counts_pair_up(const struct tally *before, const struct tally *after)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct count_pair));
    for (size_t i = 0; i < before->count; i++)
        g_array_append_vals(
            pairs, &(struct count_pair){before->entries[i].name, before->entries[i].amount, 0}, 1);
    for (size_t i = 0; i < after->count; i++)
        g_array_append_vals(
            pairs, &(struct count_pair){after->entries[i].name, 0, after->entries[i].amount}, 1);
    g_array_sort(pairs, by_name);

    guint kept = 0;
    for (guint i = 0; i < pairs->len; i++) {
        struct count_pair pair = g_array_index(pairs, struct count_pair, i);
        struct count_pair *last = kept ? &g_array_index(pairs, struct count_pair, kept - 1) : NULL;
        if (last && last->name == pair.name) {
            last->before += pair.before;
            last->after += pair.after;
        } else {
            g_array_index(pairs, struct count_pair, kept++) = pair;
        }
    }
    return g_array_set_size(pairs, kept);
}

struct tally counts_elsewhere(const struct syscalls *syscalls, const char *name)
{
    struct tally elsewhere = {0};
    g_autoptr(GArray) pairs = counts_pair_up(&syscalls->by_name, &syscalls->total.by_name);
    for (guint i = 0; i < pairs->len; i++) {
        const struct count_pair *pair = &g_array_index(pairs, struct count_pair, i);
        if (pair->after > pair->before * (1 + ROUNDING) && (!name || g_str_equal(name, pair->name)))
            tally_append(&elsewhere, pair->name, pair->after - pair->before);
    }
    return elsewhere;
}

double count_longest_period(const struct tally *per_call)
{
    double period = 0;
    for (size_t i = 0; i < per_call->count; i++) {
        double rare = fmod(per_call->entries[i].amount, 1);
        period = rare > 0 ? fmax(period, 1 / rare) : period;
    }
    return period;
}
