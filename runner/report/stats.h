/* Order statistics, and what counts as a difference. */
#ifndef CALLCOST_REPORT_STATS_H
#define CALLCOST_REPORT_STATS_H

#include "report/report.h"

/* The value below which `share` of the values lie, interpolated. NAN without values. */
double stats_quantile(const double *values, size_t count, double share);
double stats_median(const double *values, size_t count);

/* The narrowest pair of order statistics that covers the true median with at least 95%
 * probability. Both are NAN below 6 values, where no pair does. */
void stats_median_interval(const double *values, size_t count, double *low, double *high);

/* Two calls differ only when the interval excludes 1 and the median is at least 2% from 1. */
bool ratio_shows_difference(const struct ratio *ratio);

#endif
