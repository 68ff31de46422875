/* V8's interpreter and builtins: machine code that lies in Node's file, but has V8's frames. */
#ifndef CALLCOST_STACK_NODE_BUILTINS_H
#define CALLCOST_STACK_NODE_BUILTINS_H

#include "stack/native/object.h"

/* The instructions before a return address. */
struct v8_tail {
    uint8_t bytes[32];
};

struct v8_builtins;

struct v8_builtins *v8_builtins_new(const struct object *node);
void v8_builtins_free(struct v8_builtins *builtins);

bool v8_is_builtin(struct v8_builtins *builtins, const struct frame *native);

/* V8 may run a copy of them, next to the code that it compiles. Telling that takes a search of the
 * file, so the second only says whether the first has found these instructions before. */
bool v8_is_copy(struct v8_builtins *builtins, const struct v8_tail *tail);
bool v8_is_known_copy(const struct v8_builtins *builtins, const struct v8_tail *tail);

#endif
