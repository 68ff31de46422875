#include "compare/shifts.h"

#include "report/cost.h"

#include <math.h>

static void shift_clear(void *shift)
{
    g_ptr_array_unref(((struct shift *)shift)->sites);
}

static double time_of(const struct site_group *line)
{
    return line ? cost_in(cost_of_sites(line->sites), UNIT_TIME) : 0;
}

static int largest_first(const void *a, const void *b)
{
    const struct shift *one = a, *other = b;
    double x = fabs(one->after_ns - one->before_ns), y = fabs(other->after_ns - other->before_ns);
    return (x < y) - (x > y);
}

static void add_shift(GArray *lines, const struct site_group *before,
                      const struct site_group *after)
{
    struct shift shift = {(after ? after : before)->sites, time_of(before), time_of(after)};
    if (shift.before_ns == shift.after_ns)
        return;
    g_ptr_array_ref(shift.sites);
    g_array_append_val(lines, shift);
}

static bool has_times(const struct result *result)
{
    return result && row_has_unit(result, UNIT_TIME) && !result->command->part_of;
}

struct shifts *shifts_between(const struct row_pair *pair)
{
    if (!has_times(pair->before) || !has_times(pair->after))
        return NULL;
    g_autoptr(GPtrArray) before = sites_by_line(pair->before->sites, NULL);
    g_autoptr(GPtrArray) after = sites_by_line(pair->after->sites, NULL);
    g_autoptr(GHashTable) partners = lines_paired(before, after);
    struct shifts shifts = {pair, g_array_new(FALSE, FALSE, sizeof(struct shift))};
    g_array_set_clear_func(shifts.lines, shift_clear);
    for (guint i = 0; i < after->len; i++)
        add_shift(shifts.lines, g_hash_table_lookup(partners, after->pdata[i]), after->pdata[i]);
    for (guint i = 0; i < before->len; i++)
        if (!g_hash_table_contains(partners, before->pdata[i]))
            add_shift(shifts.lines, before->pdata[i], NULL);
    g_array_sort(shifts.lines, largest_first);
    return g_memdup2(&shifts, sizeof shifts);
}

void shifts_free(void *shifts)
{
    g_array_unref(((struct shifts *)shifts)->lines);
    g_free(shifts);
}
