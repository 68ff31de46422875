/* A place in a function's bytecode as a name, a file and a line. */
#ifndef CALLCOST_STACK_NODE_SOURCE_H
#define CALLCOST_STACK_NODE_SOURCE_H

#include "stack/node/positions.h"

struct v8_place {
    uint64_t shared; /* what all closures of a function have in common */
    int32_t offset;  /* in its bytecode */
};

/* Tells a function from all others of a process, also from one that later gets its address: each
 * thread's V8 numbers its scripts, and each script its functions. It has no padding. */
struct v8_identity {
    uint64_t script;
    int64_t thread;
    int32_t script_number, function_number;
};

/* False for a function without a script, which is built into V8 or Node. */
bool v8_identify(struct v8_heap *heap, uint64_t shared, struct v8_identity *identity);

/* Both are no such object if V8 has made none. */
uint64_t v8_bytecode_of(struct v8_heap *heap, uint64_t shared);
uint64_t v8_positions_of(struct v8_heap *heap, uint64_t shared);

/* Keeps the files and line starts of a process's scripts. */
struct v8_scripts;

struct v8_scripts *v8_scripts_new(void);
void v8_scripts_free(struct v8_scripts *scripts);

/* NULL if the function can't be read. */
const struct frame *v8_frame_at(struct v8_heap *heap, struct v8_scripts *scripts,
                                struct v8_place place);

#endif
