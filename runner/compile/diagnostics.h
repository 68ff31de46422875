/* Reads a compiler's errors back against the user's text. */
#ifndef CALLCOST_COMPILE_DIAGNOSTICS_H
#define CALLCOST_COMPILE_DIAGNOSTICS_H

#include "compile/sources.h"

/* For the lines of a tool's output: one that starts an error, one that ends it, and one that
 * belongs to the next. Each may be NULL. */
struct error_patterns {
    const char *start, *noise, *context;
};

struct diagnostic {
    GString *text;       /* places read call:LINE, before:LINE or setup:LINE */
    struct piece *piece; /* what its first place is in, or NULL */
    const char *text_of; /* the name of the user's text that the place is in, or NULL */
    char *place;         /* that place in the user's text, or NULL */
};

/* An empty array of struct diagnostic *, and a new one at its end. */
GPtrArray *diagnostics_new(void);
struct diagnostic *diagnostic_add(GPtrArray *diagnostics);

/* Whether a pattern, which may be NULL, matches. Its ^ and $ are for lines. */
bool text_matches(const char *text, const char *pattern);

/* An array of struct diagnostic *: the errors in the output of a build made in `folder`. Output in
 * which no error is recognised makes one as a whole. `sources` may be NULL. */
GPtrArray *diagnostics_read(const struct error_patterns *patterns, const GPtrArray *sources,
                            const char *folder, const char *output);

/* The first few as one text, or "". The caller frees it. */
char *diagnostics_summary(const GPtrArray *diagnostics);

#endif
