/* What callcost-malloc.so counts in a worker. It keeps this in a file, which the runner maps too.
 */
#ifndef CALLCOST_WORKER_COUNTER_COUNTS_H
#define CALLCOST_WORKER_COUNTER_COUNTS_H

#include <stdbool.h>
#include <stdint.h>

#define MALLOC_COUNTER "callcost-malloc.so"
#define MALLOC_COUNTS_VARIABLE "CALLCOST_MALLOC_COUNTS" /* the file's path */

struct malloc_sums {
    _Atomic uint64_t blocks, bytes;
};

struct malloc_counts {
    /* From the runner. */
    bool has_before;
    bool counts_growth; /* a block that is resized adds only its new bytes, and is no new block */

    _Atomic bool is_loaded;
    _Atomic bool saw_markers;  /* or else `own` has all that the main thread did */
    struct malloc_sums own;    /* of the calling thread, within the calls of `count` */
    struct malloc_sums others; /* of all other threads, at any time */
};

#endif
