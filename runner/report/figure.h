/* Numbers as people read them. NAN reads "?", and no amount above 0 reads as 0. */
#ifndef CALLCOST_REPORT_FIGURE_H
#define CALLCOST_REPORT_FIGURE_H

/* Returned by value, so that `figure_ns(x).text` can be an argument and needs no freeing. */
struct figure {
    char text[40];
};

/* "1.6", "1,761.0", "100,057,000" */
struct figure figure_ns(double ns);
/* "180 ns", "1.76 µs", "100 ms" */
struct figure figure_duration(double ns);
/* The same of a time that was looked for: "-" where none was seen, which may still be some. */
struct figure figure_time(double ns);
struct time_unit {
    const char *name; /* "µs"; empty for times that are NAN */
    double ns;
};
/* For times that stand in a row: a unit that leaves the least its digits, and keeps the most short.
 */
struct time_unit time_unit_for(double least_ns, double most_ns);
/* Always in nanoseconds, so that the longer figure is the longer time: "1.6", "180", "12,040" */
struct figure figure_short_ns(double ns);
/* Three digits: "0.997" reads "1.00", then "8.62", "14.0", "113" */
struct figure figure_ratio(double ratio);
/* "0.4%", "18%" */
struct figure figure_percent(double share);
/* "+18%", "-0.4%" for a quotient of 1.18 or 0.996 */
struct figure figure_change(double quotient);
/* "1,207,207" */
struct figure figure_whole(double number);
/* System calls per call, as seen in `calls` calls: "3", "1/4096", "0.4", "1.01". A fraction is an
 * estimate, so it reads as the round number that lies within one event of it. */
struct figure figure_count(double per_call, double calls);
/* For programs: the number as it is, without grouping or an exponent where it can. */
struct figure figure_plain(double number);

#endif
