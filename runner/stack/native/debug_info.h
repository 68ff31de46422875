/* An object's debug information, in its own file or in another below the process's root: a .dwo
 * file, one under /usr/lib/debug, or one that a debug link or dwz names. A warning tells of .dwo
 * files that are only inside a container. */
#ifndef CALLCOST_STACK_NATIVE_DEBUG_INFO_H
#define CALLCOST_STACK_NATIVE_DEBUG_INFO_H

#include "stack/native/object.h"

/* Finds the compilation unit that has the code at this address. */
bool debug_info_unit(struct object *object, uint64_t address, Dwarf_Die *unit);

/* Finds what has a unit's functions: itself, or with -gsplit-dwarf its part in a .dwo file.
 * Where that is missing, it gives the unit and returns false. */
bool debug_info_functions(const Dwarf_Die *unit, Dwarf_Die *parent);

/* What the frame at this address lacks and why, in words that follow the object's name; or NULL. */
const char *debug_info_lack(struct object *object, uint64_t address);

#endif
