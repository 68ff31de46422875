/* Which frame of a stack says most to the person who wrote the program. */
#ifndef CALLCOST_REPORT_NEAREST_H
#define CALLCOST_REPORT_NEAREST_H

#include "base/source_line.h"

#include <glib.h>
#include <stdbool.h>

/* Whether it has a file that is neither of a language's own library nor of an installed package. */
bool frame_is_own(const struct source_line *frame);

/* An index into the stack (struct source_line): the innermost frame of the project; failing that,
 * of other code of the user's, of a package, of a language's library, or of anything but the C
 * library. -1 for an empty stack. */
int stack_nearest(const GArray *stack);

/* "app/config.py:12 in load", or "read_index (git)". The caller frees it. */
char *frame_text(const struct source_line *frame);

#endif
