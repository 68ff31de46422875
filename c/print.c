#include "devices.h"
#include "loop.h"

/* A worker's standard output is /dev/null, on a system that has it. */
PROBE(libc, puts("x"))

static const struct callcost_probe rows[] = {
    ROW("print/c", "puts(\"x\")", libc, require_devices),
};
TOPIC(print, rows);
