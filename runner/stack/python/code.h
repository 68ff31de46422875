/* CPython's code objects: their names, files and lines. */
#ifndef CALLCOST_STACK_PYTHON_CODE_H
#define CALLCOST_STACK_PYTHON_CODE_H

#include "stack/language.h"
#include "stack/python/layout.h"

/* Those of one process. */
struct python_codes;

/* The layout has to outlive them. */
struct python_codes *python_codes_new(const struct python_layout *layout);
void python_codes_free(struct python_codes *codes);

struct python_place {
    uint64_t code, instruction, function, globals;
    uint32_t copy; /* which of the instructions */
    bool is_generator;
};

/* False if that is no place in a code object. The frame is NULL for one that has not begun to run,
 * which Python doesn't show either. */
bool python_frame_at(struct python_codes *codes, struct stopped *stopped, struct python_place place,
                     const struct frame **frame);

#endif
