/* Which frame of a stack says most to the person who wrote the program. */
#ifndef CALLCOST_REPORT_NEAREST_H
#define CALLCOST_REPORT_NEAREST_H

#include "base/source_line.h"

#include <glib.h>
#include <stdbool.h>

/* Whether it is a place in the user's own source. */
bool frame_is_own(const struct source_line *frame);

/* An index into the stack (struct source_line): the innermost frame of the user's; failing that, of
 * a package, of the language's library, or of anything but the C library. -1 for an empty stack. */
int stack_nearest(const GArray *stack);

/* A file of the project, whole; of any other, which it must have, the last two parts. */
const char *frame_short_file(const struct source_line *frame);

/* "app/config.py:12 in load", or "read_index (git)". The caller frees it. */
char *frame_text(const struct source_line *frame);

#endif
