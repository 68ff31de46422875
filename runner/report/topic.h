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
    ANSWER_BYTES,     /* of the sample file */
    ANSWER_NAMES,     /* how many the sample folder has */
    ANSWER_SUCCESS,   /* a child's status: 0 */
};

enum need { NEEDS_NOTHING, NEEDS_SAMPLES, NEEDS_LOOPBACK, NEEDS_TRUE /* the program */ };

struct topic {
    const char *name, *title;
    const char *group; /* a heading, such as "clocks"; the topics of one stand together */
    enum answer_kind answer;
    bool cacheable;    /* its results carry `cache` */
    const char *event; /* what may make a cached answer stale, or NULL */
    bool buffered;     /* its system calls may be a large buffer apart */
    enum need need;
    /* It changes its process, by threads, children, handlers or a poller, or it may sleep. */
    bool is_isolated;
    bool is_slow;    /* a call takes milliseconds, and nearly all of them in another process */
    double asked_ns; /* the time that the call asks for. Its row has the excess */
    /* Users had the name before it was built in, so a topic of theirs takes its place. */
    bool is_overridable;
};

/* NULL for a topic of the user's. */
const struct topic *topic_named(const char *name);
/* Likewise, where it is known whether the probe is the user's. */
const struct topic *topic_of(const char *name, bool is_users);
/* Built-in topics come first, in their own order; all others share the last place. */
unsigned topic_rank(const char *name);

#endif
