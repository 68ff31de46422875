/* The functions that optimized code has merged, from the records that V8 keeps to undo that. Its
 * own stack traces come from the same records. */
#ifndef CALLCOST_STACK_NODE_INLINED_H
#define CALLCOST_STACK_NODE_INLINED_H

#include "stack/node/source.h"

/* Appends at least one struct v8_place, the outermost first, for the entry with this number in a
 * code's deoptimization data. False if it can't be read. */
bool v8_inlined_places(struct v8_heap *heap, uint64_t data, int64_t number, GArray *places);

/* Likewise from a position in the code of the function `shared`, for a call that has no record. */
bool v8_inlined_at(struct v8_heap *heap, uint64_t data, uint64_t shared,
                   struct v8_position position, GArray *places);

#endif
