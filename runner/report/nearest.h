/* Which frame of a stack says most to the person who wrote the program. */
#ifndef CALLCOST_REPORT_NEAREST_H
#define CALLCOST_REPORT_NEAREST_H

#include "base/source_line.h"

#include <glib.h>
#include <stdbool.h>

enum frame_rank {
    OF_LIBC = 1,
    NAMELESS,
    IN_RUNTIME,
    STANDARD_SOURCE,
    NAMED,
    PACKAGE_SOURCE,
    USERS_SOURCE,
};

enum frame_rank frame_rank(const struct source_line *frame);

/* Whether it is a place in the user's own source. */
bool frame_is_own(const struct source_line *frame);

/* Whether it is part of the machinery behind an `import` or a `require`. */
bool frame_is_importers(const struct source_line *frame);

/* A file of the project, whole; of any other, which it must have, the last two parts. */
const char *frame_short_file(const struct source_line *frame);

/* "asked at " or "started at " for a frame past a hand-over, and otherwise "". */
const char *handover_words(const struct source_line *frame);

/* "app/config.py:12 in load" or "read_index (git)", after those words. The caller frees it. */
char *frame_text(const struct source_line *frame);

#endif
