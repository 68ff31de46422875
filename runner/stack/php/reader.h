/* PHP's frames, which hang in a list from `executor_globals`. */
#ifndef CALLCOST_STACK_PHP_READER_H
#define CALLCOST_STACK_PHP_READER_H

#include "stack/language.h"

extern const struct language php_language;

#endif
