/* Users' text stays text: never markup, a terminal's escape or a CI runner's command. */
#ifndef CALLCOST_RENDER_TEXT_H
#define CALLCOST_RENDER_TEXT_H

#include <glib.h>
#include <stdbool.h>

/* Whether a character acts instead of showing: controls, and those that reorder or break lines. */
bool character_acts(gunichar character);

/* A copy in valid UTF-8 whose only acting character is the line feed. Tabs become spaces and the
 * others are spelled out, as \x1b or \u202e. NULL gives "". */
char *text_visible(const char *text);
/* The same, with a space for each line feed. */
char *text_one_line(const char *text);
/* A copy of visible text for a terminal that shows only ASCII. */
char *text_ascii(const char *visible);

/* The terminal columns that the widest line of visible text takes. */
unsigned text_width(const char *visible);
/* Its lines, broken where needed to fit `width` columns. There is at least one. */
GPtrArray *text_wrap(const char *visible, unsigned width);
/* Where the next of those lines starts, given the end of one. */
const char *text_after_break(const char *end);
/* One line of any text, cut to `width` columns with an ellipsis. */
char *text_shortened(const char *text, unsigned width);

/* Appends any text, fit for both the content and the attributes of XML and HTML. */
void append_xml(GString *out, const char *text);
/* Appends `separator` unless `out` is empty, then the rest. */
void append_item(GString *out, const char *separator, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* "a, b, c and 12 more" of `names` (char *); the caller frees it. */
char *some_names(const GPtrArray *names);

/* Defuses what a CI runner would obey in its log: "::" at the start of a line, and "##[". */
void text_guard_log(GString *text);

#endif
