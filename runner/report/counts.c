#include "report/counts.h"

#include "report/figure.h"
#include "report/rates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FRACTION_TOLERANCE 0.05
#define CHANCE_DEVIATIONS 5 /* generous, since one draw may make several system calls */
#define ROUNDING 1e-9       /* what a sum of doubles, or a trip through JSON, may be off by */

enum { NAMES_SHOWN = 8 };

bool count_is_whole(double count)
{
    return fabs(count - round(count)) <= ROUNDING * fmin(count, 1);
}

int count_compare(double a, double b, double calls)
{
    if (count_is_whole(a) && count_is_whole(b))
        return (round(a) > round(b)) - (round(a) < round(b));
    if (!count_is_whole(a) && !count_is_whole(b)) {
        double tolerance = fmax(FRACTION_TOLERANCE * fmax(a, b), calls > 0 ? 1 / calls : 0);
        if (fabs(a - b) <= tolerance * (1 + ROUNDING))
            return 0;
    }
    return (a > b) - (a < b);
}

static bool is_irregular(const struct result *result)
{
    return warnings_find(result->warnings, "irregular") != NULL;
}

bool count_within_chance(double a, double b, const struct result *one, const struct result *other)
{
    if (!(is_irregular(one) || is_irregular(other)) || !one->syscalls || !other->syscalls)
        return false;
    double whole = floor(fmin(a, b));
    double deviation =
        sqrt((a + b - 2 * whole) / fmin(one->syscalls->calls, other->syscalls->calls));
    return fabs(a - b) < fmin(CHANCE_DEVIATIONS * deviation, 1);
}

bool count_is_unsteady(const struct result *result)
{
    return warnings_find(result->warnings, "unsteady") != NULL;
}

static bool is_apt_to_move(const char *name, double count)
{
    return !count_is_whole(count) || is_schedulers(name);
}

bool count_may_move(const struct result *result, const char *name, double count)
{
    if (!count_is_unsteady(result))
        return false;
    const struct tally *counts = &result->syscalls->by_name;
    for (size_t i = 0; name && !is_apt_to_move(name, count) && i < counts->count; i++)
        if (is_apt_to_move(counts->entries[i].name, counts->entries[i].amount))
            return false;
    return true;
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
