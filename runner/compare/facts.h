/* What reports say of their machines, runtimes and settings, as flat text that can be compared. */
#ifndef CALLCOST_COMPARE_FACTS_H
#define CALLCOST_COMPARE_FACTS_H

#include "report/report.h"

struct fact_value {
    unsigned report; /* its place among the reports */
    char *text;
};

struct fact {
    const char *section; /* "machine", "runtimes" or "settings" */
    char *key;           /* nested keys are joined by dots */
    GArray *values;      /* struct fact_value, for each report that knows the fact */
};

/* struct fact *: those that are not the same in all the reports, by section and then by key. */
GPtrArray *facts_that_differ(const struct report *const *reports, unsigned count);

/* A copy of each report's text, or NULL where it is unknown. The caller frees all of it. */
char **fact_texts(const struct fact *fact, const struct report *const *reports, unsigned count);

#endif
