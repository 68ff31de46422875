/* V8's compiled code: from an address in it back to places in bytecode. */
#ifndef CALLCOST_STACK_NODE_CODE_H
#define CALLCOST_STACK_NODE_CODE_H

#include "stack/node/source.h"

struct v8_code {
    enum { V8_NO_CODE, V8_BUILTIN, V8_BASELINE, V8_MAGLEV, V8_TURBOFAN } tier;
    uint64_t header; /* the address of the object that holds the instructions */
    uint64_t object; /* the one that describes them */
    uint64_t start, size;
    int32_t number; /* of optimized code, among all that its thread has made */
};

/* The code with this header, if that holds the return address. */
struct v8_code v8_code_at(struct v8_heap *heap, uint64_t header, uint64_t pc);

/* Searches for the header. V8's copy of its builtins has none, nor has code that has just moved. */
struct v8_code v8_code_around(struct v8_heap *heap, uint64_t pc);

/* Appends a struct v8_place for each function that is inlined at the return address, and for the
 * one that the code belongs to, the outermost first. False if they can't be told. */
bool v8_places_at(struct v8_heap *heap, const struct v8_code *code, uint64_t shared, uint64_t pc,
                  GArray *places);

/* Likewise where TurboFan's code has called a C function directly, which older V8s keep no
 * deoptimization record of. */
bool v8_places_of_fast_call(struct v8_heap *heap, const struct v8_code *code, uint64_t shared,
                            uint64_t pc, GArray *places);

#endif
