#include "loop.h"

#include <sched.h>

PROBE(libc, sched_yield())

static const struct callcost_probe rows[] = {
    ROW("yield/c", "sched_yield()", libc, NULL),
};
TOPIC(yield, rows);
