/* The runner's end of callcost-malloc.so, which counts a worker's calls of malloc. */
#ifndef CALLCOST_MEASURE_DETAIL_MALLOC_COUNTER_H
#define CALLCOST_MEASURE_DETAIL_MALLOC_COUNTER_H

#include "measure/job.h"
#include "worker/counter/counts.h"

struct malloc_counter {
    struct malloc_counts *counts; /* NULL where there is no counter */
    const char *folder;
};

/* Has the job's next worker load the counter, if there is one here. */
struct malloc_counter malloc_counter_open(struct job *job);
/* From now on no other process joins in, such as a call's child. */
void malloc_counter_seal(struct malloc_counter *counter);
void malloc_counter_close(struct malloc_counter *counter);

#endif
