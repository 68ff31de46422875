/* Sites, steps and variations in JSON, both ways. */
#ifndef CALLCOST_REPORT_JSON_SITES_H
#define CALLCOST_REPORT_JSON_SITES_H

#include "report/json_cursor.h"
#include "report/report.h"

/* A row's `sites`, `first_call_sites`, `sleeps` and `stack_tree`. */
void put_sites(json_t *row, const struct result *result);
/* Gives a `stack` to the sites that have a `node`. It is for other programs, so only a file has it.
 */
void put_abridged_stacks(json_t *row, const struct result *result);
void read_sites(const struct cursor *row, struct result *result);

/* Each is a new reference. */
json_t *stack_json(const struct stack_node *stack);
json_t *steps_json(const GPtrArray *steps);
json_t *variations_json(const struct variations *variations);

/* NULL for null. */
GPtrArray *read_steps(const struct cursor *at);
void read_variations(const struct cursor *at, struct variations *variations);

#endif
