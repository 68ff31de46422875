/* What comparisons and merges call their reports. */
#ifndef CALLCOST_COMPARE_LABELS_H
#define CALLCOST_COMPARE_LABELS_H

#include "report/report.h"

/* A name for each report: its label or else its file, made distinct. The caller frees the list. */
char **labels_of(const struct report *const *reports, const char *const *files, unsigned count);

#endif
