/* What checks, comparisons and merges all ask of a report's results. */
#ifndef CALLCOST_REPORT_ROWS_H
#define CALLCOST_REPORT_ROWS_H

#include "report/report.h"

/* The result's CPU where the report has several, otherwise NO_CPU. */
int row_cpu(const struct report *report, const struct result *result);
/* "pid/c", or "pid/c on CPU 2". The caller frees it. */
char *row_name(const char *id, int cpu);

/* What `kind` is set to when a report is read. */
enum row_kind row_kind_of(const struct result *result);

/* Whether it is of a command that a signal cut short, so that its figures are of a part only. */
bool row_is_stopped(const struct result *result);
/* Whether it is `ok`, and was not stopped. */
bool row_ended_well(const struct result *result);
/* For people: "stopped", or else the name of its status. */
const char *row_status_word(const struct result *result);

/* Whether the result is there, ended well and has some figure. Accepts NULL. */
bool row_is_measured(const struct result *result);
/* Whether it has a time above 0. */
bool row_is_timed(const struct result *result);
/* Whether its one call is a run of a whole command. */
bool row_is_command(const struct result *result);
enum truth row_cached(const struct result *result);
/* UNKNOWN when nothing was tested. */
enum truth row_stale(const struct result *result);
/* "true", "false" or "unknown". */
const char *truth_name(enum truth truth);

#endif
