/* Where threads were met in system calls. It supplies what a later sample there can't show. */
#ifndef CALLCOST_TRACE_KNOWN_CALLS_H
#define CALLCOST_TRACE_KNOWN_CALLS_H

#include "trace/tracee.h"

struct known_call {
    pid_t thread;
    uint64_t instruction_pointer, stack_pointer;
    uint64_t arguments; /* a hash, or 0 for any */
    uint32_t arch;
    int number;
    bool is_shared; /* by several numbers, as Go's one instruction for all system calls is */
};

enum { KNOWN_CALLS = 1021 };

/* Zeros to begin with. A call may push another out. */
struct known_calls {
    struct known_call slots[KNOWN_CALLS];
};

void known_calls_add(struct known_calls *known, pid_t thread, const struct tracee_state *state);
/* Each returns false where that isn't known. */
bool known_calls_fill_arch(struct known_calls *known, pid_t thread, struct tracee_state *state);
bool known_calls_fill_number(struct known_calls *known, pid_t thread, struct tracee_state *state);

#endif
