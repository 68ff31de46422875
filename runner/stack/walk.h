/* One stack, while it is being read. The readers of languages use only the functions. */
#ifndef CALLCOST_STACK_WALK_H
#define CALLCOST_STACK_WALK_H

#include "stack/frame.h"

/* Frames from the innermost, each with the end of its part of the native stack. */
struct frames {
    size_t count;
    const struct frame *frames[STACK_MOST_FRAMES];
    uint64_t ends[STACK_MOST_FRAMES];
};

struct walk {
    struct code_map *map;
    struct frames walked, placed;
    uint64_t stack_pointer;
    bool is_lost;
    bool left_native; /* a step was by other means than the native stack's */
    const char *why_partial, *why_no_lines;
    bool runs_job;        /* of Node's pool */
    uint64_t job;         /* its address, or 0 where it is unknown */
    unsigned completions; /* of such jobs, that the thread is in */
    const struct frame *native[STACK_MOST_NATIVE], *whole[STACK_MOST_FRAMES];
};

struct walk *walk_new(void);
void walk_free(struct walk *walk);

/* Adds the next frame outwards. Both return false once the stack is as deep as it may be. */
bool walk_add(struct walk *walk, const struct frame *frame);
/* Likewise, but inside the native frame that holds this address of the stack. Native frames that
 * are wholly below it come first. 0 keeps it next to the frame that was placed before. */
bool walk_place(struct walk *walk, const struct frame *frame, uint64_t on_stack);

/* For step(): whether it is offered the innermost frame. */
bool walk_is_empty(const struct walk *walk);

/* For `list`: whether native unwinding ended before the stack does. */
bool walk_is_lost(const struct walk *walk);
/* For list(). Leaves out the native frame that holds this address, and all beyond it. */
void walk_drop_from(struct walk *walk, uint64_t on_stack);
/* For list(): false only if the native stack is known not to hold this address, or such a frame. */
bool walk_may_hold(const struct walk *walk, uint64_t on_stack);
bool walk_may_be_in(const struct walk *walk, const struct object *object);

/* For list(): whether a native frame is known to be of this function. */
bool walk_is_in(const struct walk *walk, const char *function);

/* Says in a sentence why frames are missing from this stack. The first reason is kept. */
void walk_explain(struct walk *walk, const char *why_partial);
void walk_explain_depth(struct walk *walk);

#endif
