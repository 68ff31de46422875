#include "report/cost.h"

#include <math.h>

struct cost cost_of_site(const struct site *site)
{
    return (struct cost){site->per_call, site->kernel_ns, site->is_idle ? 0 : site->blocked_ns,
                         site->is_idle ? site->blocked_ns : 0};
}

struct cost cost_of_sites(const GPtrArray *sites)
{
    struct cost sum = {0};
    for (guint i = 0; i < sites->len; i++)
        cost_add(&sum, cost_of_site(sites->pdata[i]));
    return sum;
}

void cost_add(struct cost *sum, struct cost more)
{
    sum->count += more.count;
    sum->kernel_ns += more.kernel_ns;
    sum->waiting_ns += more.waiting_ns;
    sum->idle_ns += more.idle_ns;
}

double cost_in(struct cost cost, enum unit unit)
{
    return unit == UNIT_COUNT ? cost.count : cost.kernel_ns + cost.waiting_ns;
}

bool row_has_unit(const struct result *result, enum unit unit)
{
    if (!result->sites || (unit == UNIT_TIME && !result->command))
        return false;
    if (result->sites->len == 0)
        return unit == UNIT_COUNT ? result->syscalls != NULL : !isnan(result->command->wall_ns);
    return !isnan(cost_in(cost_of_sites(result->sites), unit));
}
