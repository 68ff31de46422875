/* JavaScript frames of Node. V8 keeps them on the native stack, linked by frame pointers.
 *
 * Code from eval has no file or line, and a file generated on disk is shown as itself. In optimized
 * code, a place such as an allocation has no line, and a function that the collector is moving ends
 * the stack. */
#ifndef CALLCOST_STACK_NODE_READER_H
#define CALLCOST_STACK_NODE_READER_H

#include "stack/language.h"

extern const struct language node_language;

#endif
