/* The `go` statement that started a goroutine. */
#ifndef CALLCOST_STACK_GO_START_H
#define CALLCOST_STACK_GO_START_H

#include "stack/code_map.h"

/* Of the goroutine that the thread runs, whose whole stack this is; or NULL. */
const struct frame *go_start(struct code_map *map, struct stopped *stopped,
                             const struct stack *stack);

#endif
