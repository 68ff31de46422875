/* CPython's frames, which are a list that each thread's state points to. A function written in
 * C appears as a native frame. */
#ifndef CALLCOST_STACK_PYTHON_READER_H
#define CALLCOST_STACK_PYTHON_READER_H

#include "stack/language.h"

extern const struct language python_language;

#endif
