#include "loop.h"

#include <poll.h>
#include <time.h>

static const struct timespec millisecond = {0, 1000000};

PROBE(libc, nanosleep(&millisecond, NULL))
PROBE(polling, poll(NULL, 0, 1))

static const struct callcost_probe rows[] = {
    ROW("sleep/c", "nanosleep(&one_ms, NULL)", libc, NULL),
    ROW("sleep/c/poll", "poll(NULL, 0, 1)", polling, NULL),
};
TOPIC(sleep, rows);
