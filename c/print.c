#include "devices.h"
#include "loop.h"

/* A worker's standard output is discarded, on a system that has a device for that. */
PROBE(libc, puts("x"))

static const struct callcost_probe rows[] = {
    ROW("print/c", "puts(\"x\")", libc, require_devices),
};
TOPIC(print, rows);
