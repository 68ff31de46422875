/* Probe libraries: loaded with dlopen, checked, and called through libffi. */
#ifndef CALLCOST_WORKER_LIBRARY_H
#define CALLCOST_WORKER_LIBRARY_H

#include <callcost/probe.h>

/* What a library whose calls have a `before` exports as `callcost_bracket`, and calls around each.
 */
struct bracket {
    void (*start)(void);
    void (*stop)(void);
};

/* The library's table, valid for as long as the process lives; or NULL with the cause, the loader's
 * own words included, in `problem`. */
const struct callcost_table *library_open(const char *path, char *problem, size_t problem_size);

/* Of a library that is open. NULL if it has none. */
struct bracket *library_bracket(const char *path);

/* A table's rows are probe_size apart, which need not be this build's size. */
const struct callcost_probe *library_probe(const struct callcost_table *table, size_t index);

/* One batch. libffi is crossed once, or once for each call where the probe has only `each`. */
uint64_t library_run(const struct callcost_probe *probe, void *state, uint64_t calls);

#endif
