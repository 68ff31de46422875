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

void stats_median_interval(const double *values, size_t count, double *low, double *high)
{
    size_t rank = 0; /* of the low end, counting from 1 */
    double missed = 2 * binomial_half(count, 0);
    while (missed <= 0.05)
        missed += 2 * binomial_half(count, ++rank);
    *low = *high = NAN;
    if (rank == 0)
        return;
    g_autofree double *sorted = sorted_copy(values, count);
    *low = sorted[rank - 1];
    *high = sorted[count - rank];
}

bool ratio_shows_difference(const struct ratio *ratio)
{
    return (ratio->low > 1 && ratio->median >= 1.02) || (ratio->high < 1 && ratio->median <= 0.98);
}
