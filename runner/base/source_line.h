#ifndef CALLCOST_BASE_SOURCE_LINE_H
#define CALLCOST_BASE_SOURCE_LINE_H

/* A frame of a stack as a person reads it. Texts are interned, or NULL where they are unknown. */
struct source_line {
    const char *function, *file, *object;
    unsigned line; /* or 0 */
};

#endif
