/* Source files that are made from templates, and where the user's text is in them. */
#ifndef CALLCOST_COMPILE_SOURCES_H
#define CALLCOST_COMPILE_SOURCES_H

#include "compile/units.h"

/* Lines of a generated file, from 1, that belong to a piece. */
struct span {
    struct piece *piece; /* a setup or a call, which also stands for its `before` */
    const char *name; /* "call", "before" or "setup"; NULL for the generated lines around a call */
    unsigned first, last;
};

struct source {
    char *name, *text; /* the name is relative to the build's folder */
    GArray *spans;     /* struct span; the user's text comes before the lines around it */
};

/* An array of struct source *, for a scope that describes units. A file with a `$` in its name is
 * made for each unit. */
GPtrArray *sources_generate(const struct definition *files, const struct scope *scope);

#endif
