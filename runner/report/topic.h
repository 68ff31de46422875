/* The built-in topics: the questions that probes of several runtimes answer. */
#ifndef CALLCOST_REPORT_TOPIC_H
#define CALLCOST_REPORT_TOPIC_H

#include <stdbool.h>

/* What a probe's untimed answer has to be. */
enum answer_kind {
    ANSWER_ANY,
    ANSWER_PID,       /* the worker's */
    ANSWER_PARENT,    /* the runner's pid */
    ANSWER_THREAD,    /* the measuring thread's id; any other number is the library's own */
    ANSWER_UID,       /* the user's */
    ANSWER_ADVANCING, /* a number, in any unit, that grows */
    ANSWER_NOW,       /* seconds since 1970 */
    ANSWER_CWD,       /* the working directory */
    ANSWER_HOSTNAME,  /* the machine's */
    ANSWER_POSITIVE,  /* a number above 0 */
    ANSWER_HOUR,      /* the local hour, 0 to 23, now or at a fixed moment */
    ANSWER_CHANGING,  /* text that differs each time */
};

struct topic {
    const char *name, *title;
    const char *group; /* a heading, such as "clocks"; the topics of one stand together */
    enum answer_kind answer;
    bool cacheable;    /* its results carry `cache` */
    const char *event; /* what may make a cached answer stale, or NULL */
    bool buffered;     /* its system calls may be a large buffer apart */
};

/* NULL for a topic of the user's. */
const struct topic *topic_named(const char *name);
/* Built-in topics come first, in their own order; all others share the last place. */
unsigned topic_rank(const char *name);

#endif
