/* The frames of bash scripts. */
#ifndef CALLCOST_STACK_BASH_READER_H
#define CALLCOST_STACK_BASH_READER_H

#include "stack/language.h"

extern const struct language bash_language;

#endif
