/* Sites, steps and variations in JSON, both ways. */
#ifndef CALLCOST_REPORT_JSON_SITES_H
#define CALLCOST_REPORT_JSON_SITES_H

#include "report/json_cursor.h"
#include "report/report.h"

/* Each is a new reference. */
json_t *stack_json(const GArray *frames);
json_t *sites_json(const GPtrArray *sites, bool errors_known);
json_t *steps_json(const GPtrArray *steps);
json_t *variations_json(const struct variations *variations);

/* NULL for null. */
GPtrArray *read_sites(const struct cursor *at);
GPtrArray *read_steps(const struct cursor *at);
void read_variations(const struct cursor *at, struct variations *variations);

#endif
