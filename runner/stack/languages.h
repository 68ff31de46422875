/* The table of the languages whose frames are read. */
#ifndef CALLCOST_STACK_LANGUAGES_H
#define CALLCOST_STACK_LANGUAGES_H

#include "stack/language.h"

/* The language whose runtime this object holds, or NULL. The object keeps it as its `language`. */
const struct language *language_in(struct object *object);

#endif
