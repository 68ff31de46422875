/* A ranking is a run of the user's own tasks, each written in several runtimes. Its table and its
 * chart are for publishing: they put the fastest first, and leave out the calls' text. */
#ifndef CALLCOST_RENDER_RANKING_H
#define CALLCOST_RENDER_RANKING_H

#include "report/report.h"

bool report_is_ranking(const struct report *report);

/* The same results (struct result *), with those of each topic by their time. */
GPtrArray *fastest_first(const GPtrArray *results);

/* The user's title, or one for a ranking, or else `otherwise`, which may be NULL; then any label.
 * NULL where there is neither. The caller frees it. */
char *report_title(const struct report *report, const char *otherwise);

#endif
