/* A JIT goes by the number of calls, and not by the clock. So a built-in probe's later rounds begin
 * with the batches of its first warm-up, unobserved, and the workers of a round make those side by
 * side on all CPUs. Nothing is timed until all have ended. */
#ifndef CALLCOST_MEASURE_TIMING_REPLAY_H
#define CALLCOST_MEASURE_TIMING_REPLAY_H

#include "measure/worker.h"

/* Sets the job's replay from the batches (struct batch) of a warm-up that has settled. */
void replay_plan(struct job *job, const GArray *batches);

/* Sends the whole replay, if the job has one, without waiting for replies. The worker takes no
 * other request until each replay that it was sent has been finished, in the same order. */
void replay_start(struct worker *worker, const struct job *job);
bool replay_finish(struct worker *worker, struct job *job);

#endif
