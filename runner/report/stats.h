/* Order statistics, and what counts as a difference. */
#ifndef CALLCOST_REPORT_STATS_H
#define CALLCOST_REPORT_STATS_H

#include "report/report.h"

/* The value below which `share` of the values lie, interpolated. NAN without values. */
double stats_quantile(const double *values, size_t count, double share);
double stats_median(const double *values, size_t count);

/* The rank, from 1, of the low end of the narrowest pair of order statistics that misses the true
 * median with at most that chance; 0 where no pair does. */
size_t stats_interval_rank(size_t count, double miss);
/* That pair, or else the widest. Both are NAN below 6 values, where even that misses in over 5%. */
void stats_median_interval(const double *values, size_t count, double miss, double *low,
                           double *high);

/* Two calls differ only when the interval excludes 1 and the median is at least 2% from 1. */
bool ratio_shows_difference(const struct ratio *ratio);

#endif
