#include "report/stats.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double *sorted_copy(const double *values, size_t count)
{
    double *sorted = g_memdup2(values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, by_value);
    return sorted;
}

double stats_quantile(const double *values, size_t count, double share)
{
    if (count == 0)
        return NAN;
    g_autofree double *sorted = sorted_copy(values, count);
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    size_t above = MIN(below + 1, count - 1);
    return sorted[below] + (sorted[above] - sorted[below]) * (place - (double)below);
}

double stats_median(const double *values, size_t count)
{
    return stats_quantile(values, count, 0.5);
}

/* The chance that exactly `below` of `count` values fall under the true median. */
static double binomial_half(size_t count, size_t below)
{
    double n = (double)count;
    double k = (double)below;
    return exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * log(2));
}

size_t stats_interval_rank(size_t count, double miss)
{
    size_t rank = 0;
    for (double missed = 2 * binomial_half(count, 0); missed <= miss;)
        missed += 2 * binomial_half(count, ++rank);
    return rank;
}

void stats_median_interval(const double *values, size_t count, double miss, double *low,
                           double *high)
{
    *low = *high = NAN;
    if (stats_interval_rank(count, 0.05) == 0)
        return;
    size_t rank = MAX(stats_interval_rank(count, miss), 1);
    g_autofree double *sorted = sorted_copy(values, count);
    *low = sorted[rank - 1];
    *high = sorted[count - rank];
}

bool ratio_shows_difference(const struct ratio *ratio)
{
    return (ratio->low > 1 && ratio->median >= 1.02) || (ratio->high < 1 && ratio->median <= 0.98);
}
