/* Who wrote native code, as far as the places of its files tell. */
#ifndef CALLCOST_STACK_AUTHOR_H
#define CALLCOST_STACK_AUTHOR_H

#include "stack/object.h"

enum author author_of_native(struct object *object, const struct source_line *line);

#endif
