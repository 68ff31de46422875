/* Go's time.Sleep and Node's setTimeout only put a timer on a list, and make no system call of
 * their own. A breakpoint sees them. */
#ifndef CALLCOST_STACK_SLEEP_STOP_H
#define CALLCOST_STACK_SLEEP_STOP_H

#include "stack/language.h"

struct sleep_stop {
    bool is_needed; /* the process has such a function */
    bool is_go;
    uint64_t address;    /* 0 where no breakpoint can be put */
    uint64_t frame_size; /* what the function has taken of the stack by then */
};

/* Each finds nothing needed in an object that is something else. */
struct sleep_stop sleep_stop_of_go(const struct loaded *program);
struct sleep_stop sleep_stop_of_node(const struct loaded *libuv);

/* Whether the stack, which called the function with that stop, asks for a sleep. */
bool sleep_stop_is_sleep(const struct sleep_stop *stop, const struct stack *stack);

#endif
