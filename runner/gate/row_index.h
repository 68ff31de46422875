/* A report's results by pattern, without a pass over all of them for each. */
#ifndef CALLCOST_GATE_ROW_INDEX_H
#define CALLCOST_GATE_ROW_INDEX_H

#include "report/report.h"

struct row_index;
struct row_index *row_index_new(const struct report *report);
void row_index_free(struct row_index *index);
/* struct result *, in the report's order. The list belongs to the index. */
const GPtrArray *row_index_select(struct row_index *index, const char *pattern);

#endif
