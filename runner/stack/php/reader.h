/* PHP's frames, which hang in a list from `executor_globals`.
 *
 * They are those of debug_backtrace(), so a fiber's stack leads to the line that resumed it. A
 * file's top level is {main}, a closure is {closure}, and a built-in function has no file. Code
 * from eval belongs to whoever owns the file with the eval. In code that the JIT has compiled, a
 * system call that comes from no function call, echo or include, such as an allocation's, has its
 * function but no line. */
#ifndef CALLCOST_STACK_PHP_READER_H
#define CALLCOST_STACK_PHP_READER_H

#include "stack/language.h"

extern const struct language php_language;

#endif
