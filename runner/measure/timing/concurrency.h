/* Calls that have helpers: finding that out, giving them all CPUs, and waiting for the work that
 * they leave to those. */
#ifndef CALLCOST_MEASURE_TIMING_CONCURRENCY_H
#define CALLCOST_MEASURE_TIMING_CONCURRENCY_H

#include "measure/worker.h"

/* worker_load() for timing. Until the call has been judged, it has all CPUs as a program would, so
 * that no pool takes its size or its mask from a pinned thread. */
bool concurrency_load(struct worker *worker, struct job *job, bool shares_process);

/* worker_time(), and then the wait for what the calls left to helpers. */
bool concurrency_time(struct worker *worker, struct job *job, double calls, struct batch *batch);

/* Only the wait, for calls that were made in another way. */
void concurrency_await(struct worker *worker, struct job *job);

/* Decides from the batches so far whether the call has helpers. Once it has, that stays. */
void concurrency_judge(struct worker *worker, struct job *job);

#endif
