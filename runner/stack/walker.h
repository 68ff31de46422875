/* From a stopped thread's registers to its frames, native ones and those of its language. */
#ifndef CALLCOST_STACK_WALKER_H
#define CALLCOST_STACK_WALKER_H

#include "stack/code_map.h"

/* The result's frames are valid until the next call. */
struct stack walk_stack(struct walk *walk, struct code_map *map, const struct stopped *stopped);

#endif
