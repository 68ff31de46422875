/* Java's frames, in a HotSpot virtual machine. */
#ifndef CALLCOST_STACK_JAVA_READER_H
#define CALLCOST_STACK_JAVA_READER_H

#include "stack/language.h"

extern const struct language java_language;

#endif
