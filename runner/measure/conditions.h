/* What a job's condition asks of the stages. */
#ifndef CALLCOST_MEASURE_CONDITIONS_H
#define CALLCOST_MEASURE_CONDITIONS_H

#include "measure/stages.h"

/* Skips a job whose condition this machine can't give. */
void condition_admit(struct job *job);

/* Likewise once the observer is chosen; and sets `why_unwatched` where a wrapper defeats it. */
void condition_try_observer(struct run *run, struct job *job);

/* ratios.c: fills in the figures of the result's `versus`. */
void ratio_for_versus(const struct run *run, const struct job *job);

#endif
