/* Where a thread was. Frames and stacks are interned, so equal ones have equal pointers. */
#ifndef CALLCOST_STACK_FRAME_H
#define CALLCOST_STACK_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A place in a program or library. Code that was made at run time has neither object nor name. */
struct frame {
    const char *function; /* demangled; NULL where no symbol covers the place */
    const char *object;   /* the last part of the file's path */
    struct object *file;
    uint64_t address;        /* in that file */
    uint64_t function_start; /* likewise; also known without a symbol, and otherwise `address` */
};

struct stack {
    bool in_handler;   /* of a signal. The code that it interrupted is left out */
    bool is_cut;       /* it goes on, but could not be read */
    bool on_goroutine; /* which may be on another thread the next time */
    size_t depth;
    const struct frame **frames; /* the innermost first */
};

#endif
