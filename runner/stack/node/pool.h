/* libuv's thread pool in one Node process: which stack asked for each job that is under way. */
#ifndef CALLCOST_STACK_NODE_POOL_H
#define CALLCOST_STACK_NODE_POOL_H

#include "stack/language.h"
#include "stack/unwind.h"

struct pool;

/* NULL unless that object has libuv's code with its symbols, for x86-64. */
struct pool *pool_find(const struct loaded *libuv);
/* Accepts NULL. */
void pool_free(struct pool *pool);

/* Where a thread with an event loop has to stop: where it submits a job, and completes one. */
const struct stops *pool_stops(const struct pool *pool);

/* For each native frame of a walk. Notes in it the job that the thread runs or completes. */
void pool_see_frame(const struct pool *pool, struct stopped *stopped, struct walk *walk);
/* Who asked for the job that the walk has found; or NULL. */
const struct request *pool_request(const struct pool *pool, const struct walk *walk);

/* At one of the stops. Returns true where a job is submitted, and pool_submit() is due. */
bool pool_at_stop(struct pool *pool, struct stopped *stopped);
/* `stopped` is still at that stop, and the walk has given the request's stack.
 */
void pool_submit(struct pool *pool, struct stopped *stopped, const struct walk *walk,
                 struct request request);

#endif
