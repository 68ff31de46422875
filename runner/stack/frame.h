/* Where a thread was. Frames and stacks are interned, so equal ones have equal pointers. */
#ifndef CALLCOST_STACK_FRAME_H
#define CALLCOST_STACK_FRAME_H

#include "base/source_line.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    STACK_MOST_NATIVE = 96,   /* of a stack's `frames` */
    STACK_MOST_FRAMES = 1024, /* of its `whole` */
    STACKS_MOST_MIB = 32,     /* of all different stacks */
};

/* A place in a program or library. Code that was made at run time has neither object nor name. */
struct frame {
    const char *function;    /* demangled; NULL where no symbol covers the place */
    const char *object;      /* the last part of the file's path */
    struct object *file;     /* NULL also where that can't be read */
    uint64_t address;        /* in that file */
    uint64_t function_start; /* likewise; also known without a symbol, and otherwise `address` */
    /* Only of a frame of an interpreted or just-in-time compiled language, which has no `file`. */
    const struct source_line *source;
};

struct stack {
    bool in_handler;    /* of a signal. The code that it interrupted is left out */
    bool is_cut;        /* it goes on, but could not be read */
    bool on_goroutine;  /* which may be on another thread the next time */
    bool is_unreadable; /* the kernel refuses a look into the process, so it has no frames */
    bool has_lines;     /* they have been looked up, and lines.h can describe it */
    size_t depth;
    const struct frame **frames; /* native ones, the innermost first, up to code made at run time */

    /* All that could be read, with the frames of the program's language in their places. */
    size_t whole_depth;
    const struct frame **whole;
    const char *why_partial; /* a sentence on frames that are missing, interned; or NULL */
};

/* The stacks that one goes on into, where it has no line of the user's. Each may be NULL. */
struct handovers {
    const struct stack *asked;   /* for the job that the thread runs */
    const struct stack *started; /* the thread, or the one that asked */
};

#endif
