/* A probe that a worker has loaded. */
#ifndef CALLCOST_WORKER_SLOT_H
#define CALLCOST_WORKER_SLOT_H

#include "worker/library.h"

#include <stdbool.h>

struct slot {
    const struct callcost_probe *probe;
    void *state;
    bool in_library;
    struct bracket *bracket; /* its library's, or NULL */
};

/* Finds the probe of a handle, without running its setup. On failure `problem` has the cause. */
bool slot_find(struct slot *slot, char **handle, size_t count, char *problem, size_t problem_size);

/* Returns NULL, or why the probe can't run here. */
const char *slot_set_up(struct slot *slot);

void slot_run(const struct slot *slot, uint64_t calls);
/* With these two around each call, if the slot has a bracket. In other runs that does nothing. */
void slot_run_between(const struct slot *slot, uint64_t calls, struct bracket bracket);

#endif
