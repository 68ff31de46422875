/* Frames as files and lines, from debug information on this machine. Nothing is downloaded. */
#ifndef CALLCOST_STACK_LINES_H
#define CALLCOST_STACK_LINES_H

#include "base/source_line.h"
#include "stack/frame.h"

#include <glib.h>
#include <sys/types.h>

/* To be called while the thread is stopped, since its files may be others afterwards. False if one
 * of them has changed already. */
bool stack_look_up_lines(const struct stack *stack, pid_t thread);

/* Appends a struct source_line for each frame, the innermost first, after one for each function
 * that is inlined there. A `depth` below the stack's own leaves out the native frames past so many;
 * the frames of the program's language are always there. Each line says who its `author` is. */
void stack_describe(const struct stack *stack, size_t depth, GArray *lines);

#endif
