/* Sites gathered by the line that a user would look at. */
#ifndef CALLCOST_REPORT_ORIGIN_H
#define CALLCOST_REPORT_ORIGIN_H

#include "report/site.h"

/* The sites of one system call that have the same nearest frame. */
struct origin {
    char *function; /* a key that origins share where they differ only in their line */
    unsigned line;
    guint company; /* a hash of the names of all the steady system calls under its line */
    bool is_own;   /* the frame is in the user's code */
    double count;
    GPtrArray *sites; /* struct site *, in the order given */
};

/* struct origin *, in the order of their first sites. With an `evidence` (see steady.h) and not
 * NULL, only the steady part of each site counts. */
GPtrArray *origins_of(const GPtrArray *sites, const unsigned *evidence);

/* A key that is the same for stacks that differ only in their lines. The caller frees it. */
char *stack_without_lines(const struct site *site);

#endif
