/* Values in V8's heap. What can't be read is 0, which is no object, so a chain of reads needs a
 * check only at its end. */
#ifndef CALLCOST_STACK_NODE_HEAP_H
#define CALLCOST_STACK_NODE_HEAP_H

#include "stack/node/layout.h"
#include "stack/stopped.h"

struct v8_heap {
    const struct v8_layout *layout;
    struct stopped *stopped;
    /* An object had no type, so the collector has just moved it. Nothing that was read with it is
     * to be believed or kept. */
    bool is_moving;
};

/* A value is an object's address plus 1, or has a small integer in its upper half. */
static inline bool v8_is_object(uint64_t value)
{
    return (value & 3) == 1;
}

static inline bool v8_is_integer(uint64_t value)
{
    return (uint32_t)value == 0;
}

static inline int32_t v8_integer(uint64_t value)
{
    return (int32_t)(value >> 32);
}

uint64_t v8_word(struct v8_heap *heap, uint64_t address);
uint64_t v8_field(struct v8_heap *heap, uint64_t object, int offset);
int32_t v8_int_field(struct v8_heap *heap, uint64_t object, int offset);
uint64_t v8_element(struct v8_heap *heap, uint64_t array, int64_t index);

bool v8_is(struct v8_heap *heap, uint64_t value, int type);

/* -1 for what is no string. */
int32_t v8_string_length(struct v8_heap *heap, uint64_t string);
bool v8_string_copy(struct v8_heap *heap, uint64_t string, uint32_t from, uint32_t count,
                    gunichar2 *to);
/* As UTF-8, to be freed; NULL for what is no string. A very long one is cut. */
char *v8_text(struct v8_heap *heap, uint64_t string);

/* Reads bytes in order. Past the end it gives zeros, and has failed. */
struct v8_bytes {
    struct stopped *stopped;
    uint64_t next, end;
    bool failed;
};

struct v8_bytes v8_bytes_of(struct v8_heap *heap, uint64_t byte_array);
bool v8_has_more(const struct v8_bytes *bytes);
/* A little-endian number of up to 8 bytes. */
uint64_t v8_take(struct v8_bytes *bytes, unsigned size);
/* Seven bits a byte, the lowest first. */
uint64_t v8_take_varying(struct v8_bytes *bytes);

#endif
