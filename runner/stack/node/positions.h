/* V8's tables from offsets in code to positions in a script's text. */
#ifndef CALLCOST_STACK_NODE_POSITIONS_H
#define CALLCOST_STACK_NODE_POSITIONS_H

#include "stack/node/heap.h"

/* Offsets in bytecode that are none. */
enum { V8_AT_ENTRY = -1, V8_SOMEWHERE = -2 };

struct v8_position {
    int32_t character; /* -1 if unknown */
    int32_t inlining;  /* in optimized code, the number of the inlined call that it is in; or -1 */
};

struct v8_position v8_unpack_position(uint64_t packed);

/* That of the last entry up to this offset. */
struct v8_position v8_position_at(struct v8_heap *heap, uint64_t table, int64_t offset);

/* Of the bytecode that has this position, or V8_SOMEWHERE. */
int32_t v8_offset_of(struct v8_heap *heap, uint64_t table, int32_t character);

#endif
