/* JavaScript frames of Node. V8 keeps them on the native stack, linked by frame pointers. */
#ifndef CALLCOST_STACK_NODE_READER_H
#define CALLCOST_STACK_NODE_READER_H

#include "stack/language.h"

extern const struct language node_language;

#endif
