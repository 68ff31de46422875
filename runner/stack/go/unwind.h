/* Go's frames. Its runtime changes stacks in ways that only the frame pointers follow. */
#ifndef CALLCOST_STACK_GO_UNWIND_H
#define CALLCOST_STACK_GO_UNWIND_H

#include "stack/frame.h"
#include "stack/native/cfi.h"

/* Whether nothing lies beyond the last frame of the stack so far, or nothing that holds still. */
bool go_is_outermost(const struct stack *so_far);

/* Moves on from that frame, whose rule this is. */
bool go_step(const struct stack *so_far, const struct cfi_rule *rule, struct stopped *stopped);

#endif
