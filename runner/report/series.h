/* The rows of one call along one parameter, and the line through their figures. */
#ifndef CALLCOST_REPORT_SERIES_H
#define CALLCOST_REPORT_SERIES_H

#include "report/report.h"

struct series_point {
    double value; /* of the parameter */
    const struct result *result;
};

struct series {
    char *id;       /* the rows' own, without this parameter */
    char *param;    /* of several, the last that takes more than one value */
    GArray *points; /* struct series_point: two or more rows that are ok, by rising value */
};

/* struct series *, in the report's order. They point into the report. */
GPtrArray *series_of(const struct report *report);

#define SERIES_POINT(series, i) (&g_array_index((series)->points, struct series_point, i))

/* How far a time may lie from the line, as a share of it. */
#define LINE_TOLERANCE 0.15

struct line_fit {
    guint points;  /* how many, from the first on, it holds for; 0 where no line fits */
    double fixed;  /* nanoseconds; 0 where the times don't show such a part */
    double each;   /* likewise, for each unit of the parameter */
    double misses; /* the largest share by which it misses one of them */
};

/* The simplest line through as many of the times as there can be, three at least. Two points lie on
 * any line, and so prove none. Every point has a time above 0. */
struct line_fit series_fit(const struct series *series);

#endif
