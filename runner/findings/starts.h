/* What the starts of each program take without tracing, which their wall times don't tell. */
#ifndef CALLCOST_FINDINGS_STARTS_H
#define CALLCOST_FINDINGS_STARTS_H

#include "findings/kind.h"

struct start_costs;

extern const struct kind starts_kind;

struct start_costs *start_costs_new(void);
void start_costs_free(struct start_costs *costs);

/* `site` is that of a result, or NULL. */
void start_costs_follow(struct start_costs *costs, const struct event *event,
                        const struct raw_site *site);

/* `starts` holds the report's struct start, and `resolved` their sites. */
void start_costs_into_clues(const struct start_costs *costs, const struct seen *seen,
                            const GArray *starts, const GPtrArray *resolved);

#endif
