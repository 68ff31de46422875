/* Who wrote native code, as far as the places of its files tell. */
#ifndef CALLCOST_STACK_AUTHOR_H
#define CALLCOST_STACK_AUTHOR_H

#include "stack/object.h"

/* Whether a system's or a language's package manager put this file there. */
bool is_installed(const char *path);

enum author author_of_native(struct object *object, const struct source_line *line);

#endif
