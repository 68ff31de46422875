/* How to get from a frame to its caller's: what libdw says of an address, in a form that is quick
 * to use again. */
#ifndef CALLCOST_STACK_NATIVE_CFI_H
#define CALLCOST_STACK_NATIVE_CFI_H

#include "stack/stopped.h"

#include <elfutils/libdw.h>

/* A register's value or the frame's address, plus an offset; or else the word that lies there. */
struct cfi_value {
    int target, base;
    int64_t offset;
    bool in_memory;
};

struct cfi_rule {
    enum { CFI_NONE, CFI_CALLED, CFI_OUTERMOST, CFI_SIGNAL } kind;
    struct cfi_value frame_address;
    size_t count;
    struct cfi_value *saved; /* the registers that the function has changed */
    /* If not 0, they all lie within so many bytes below the frame's address, as they mostly do. */
    size_t pushed_bytes;
};

/* CFI_NONE also for a rule that is more than a sum and a load. Accepts NULL. */
struct cfi_rule cfi_rule_at(Dwarf_CFI *cfi, uint64_t address);

/* Moves on to the caller of a CFI_CALLED frame. */
bool cfi_step(const struct cfi_rule *rule, struct stopped *stopped);

#endif
