/* An object's debug information, in its own file or in another on this machine. */
#ifndef CALLCOST_STACK_DEBUG_INFO_H
#define CALLCOST_STACK_DEBUG_INFO_H

#include "stack/object.h"

/* Finds the compilation unit that has the code at this address. */
bool debug_info_unit(struct object *object, uint64_t address, Dwarf_Die *unit);

/* For a program or library of the user's that has none, an interned sentence on what its frames
 * lack; otherwise NULL. */
const char *debug_info_why_missing(struct object *object);

#endif
