/* The frames of bash scripts.
 *
 * There are no frames for a script on standard input, or for a trap's own text. There are no lines
 * in an interactive shell, after an assignment to LINENO, in a function from eval or the
 * environment, or in the redirection of a { } group or a substitution within a redirection. Before
 * 5.3, bash can miscount lines after `(a) | b`; then only the file is shown, with a warning. */
#ifndef CALLCOST_STACK_BASH_READER_H
#define CALLCOST_STACK_BASH_READER_H

#include "stack/language.h"

extern const struct language bash_language;

#endif
