/* The calls' part of a loop that also runs `before`. A worker reads only the wall clock around each
 * call, so what the whole loop lost to other tasks, or slept, has to be placed. */
#ifndef CALLCOST_MEASURE_TIMING_INSIDE_H
#define CALLCOST_MEASURE_TIMING_INSIDE_H

#include "measure/timing/timing.h"

/* What a batch's loop, or its calls alone, took. */
struct spent {
    double own_ns;     /* without what other tasks took */
    double blocked_ns; /* the part of that which was surely spent asleep */
    double doubt_ns;   /* and a further part that may have been */
};

/* Turns what each batch's loop spent into what its calls did. */
void keep_inside(const struct batch *batches, struct spent *spent, size_t count);

#endif
