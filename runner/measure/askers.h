/* Follows work from thread to thread: who asked for a pool's job, and who started a thread, a
 * process or a goroutine. */
#ifndef CALLCOST_MEASURE_ASKERS_H
#define CALLCOST_MEASURE_ASKERS_H

#include "count/sites.h"
#include "stack/unwind.h"
#include "trace/event.h"

struct askers;

/* The resolver tells which lines are the user's. */
struct askers *askers_new(struct unwinder *unwinder, struct resolver resolver);
/* Accepts NULL. */
void askers_free(struct askers *askers);

/* Takes every event, before the ledger does. */
void askers_follow(struct askers *askers, const struct event *event);
/* Of an entry or a sample, right after its stack was read. A stack with a line of the user's needs
 * none. */
struct handovers askers_of(struct askers *askers, const struct event *entry,
                           const struct stack *stack);

/* Says so if a pool has worked, and there were no breakpoints. */
void askers_warn(const struct askers *askers, GPtrArray *warnings);
/* Whether they can be found for that stack only while its thread is stopped. */
bool askers_need_stop(struct askers *askers, const struct stack *stack);

#endif
