/* Finds a traced command's sleeps (report/sleeps.h), among its system calls and at breakpoints. */
#ifndef CALLCOST_MEASURE_SLEEPERS_H
#define CALLCOST_MEASURE_SLEEPERS_H

#include "count/sites.h"
#include "stack/unwind.h"
#include "trace/event.h"

struct sleepers;

/* Has the unwinder ask for those breakpoints, which askers.h sets. */
struct sleepers *sleepers_new(struct unwinder *unwinder);
/* Accepts NULL. */
void sleepers_free(struct sleepers *sleepers);

void sleepers_follow(struct sleepers *sleepers, const struct event *event);
/* struct site *. `resolved` has struct resolved_site *, and `runtimes` struct runtime_code. */
GPtrArray *sleepers_conclude(const struct sleepers *sleepers, const GPtrArray *resolved,
                             const GArray *runtimes, const struct resolver *resolver);

#endif
