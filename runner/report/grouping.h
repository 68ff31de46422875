/* Sites gathered by what they have in common. */
#ifndef CALLCOST_REPORT_GROUPING_H
#define CALLCOST_REPORT_GROUPING_H

#include "report/site.h"

/* A key is any of the first four, and one at most of the others. */
enum site_key {
    BY_SYSCALL = 1 << 0,
    BY_PROGRAM = 1 << 1,
    BY_OWNER = 1 << 2,
    BY_IDLE = 1 << 3,

    BY_LINE = 1 << 4, /* the nearest frame */
    BY_ABRIDGED_STACK = 1 << 5,
    BY_STACK_TO_NEAREST = 1 << 6,
    BY_STACK = 1 << 7,
    BY_FUNCTION = 1 << 8, /* the nearest frame, without its line */
    BY_PACKAGE = 1 << 9,  /* see package.h; an abridged stack doesn't tell */
    BY_PATH = 1 << 10,    /* of what sites_split_by_path() gives */
};

struct site_group {
    GPtrArray *sites; /* struct site *, in the order given */
    const struct site *first;
    const struct stack_node *stack; /* the frames that the key has them share */
    const char *name;               /* the package or the path that they share; interned, or NULL */
    double count, samples;          /* the count is NAN where they were sampled */
    /* On a CPU, asleep, and asleep for want of work; all NAN where a site's time is unknown. */
    double kernel_ns, blocked_ns, idle_ns;
};

/* struct site_group *, the largest first, by count or else by samples. They point to the sites. */
GPtrArray *sites_grouped(const GPtrArray *sites, unsigned key);
/* Those by system call and line, of which only the steady part counts unless `evidence` (see
 * steady.h) is NULL. */
GPtrArray *sites_by_line(const GPtrArray *sites, const unsigned *evidence);

/* Whether the innermost of its shared frames is in the user's code. */
bool site_group_is_own(const struct site_group *group);

#endif
