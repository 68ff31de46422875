/* A line from a worker, checked. */
#ifndef CALLCOST_MEASURE_CHANNEL_REPLY_H
#define CALLCOST_MEASURE_CHANNEL_REPLY_H

#include <stdbool.h>
#include <stddef.h>

enum reply_kind {
    REPLY_GARBLED,
    REPLY_HELLO,
    REPLY_BEGIN,
    REPLY_MARKER, /* `resume` or `pause`, which are for the observer */
    REPLY_DONE,
    REPLY_INSIDE,
    REPLY_RETURNED,
    REPLY_OK,
    REPLY_WARN,
    REPLY_SKIP,
    REPLY_ERROR,
};

enum { REPLY_MOST_FIELDS = 6 };

struct reply {
    enum reply_kind kind;
    const char *fields[REPLY_MOST_FIELDS]; /* those after the first word; "" where absent */
};

/* The fields point into `line`, which is changed. */
struct reply reply_parse(char *line);

/* Whether the field is a whole number that a double holds exactly. */
bool reply_number(const struct reply *reply, size_t index, double *number);

#endif
