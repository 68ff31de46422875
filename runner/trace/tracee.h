/* Reading and changing a thread that ptrace has stopped. */
#ifndef CALLCOST_TRACE_TRACEE_H
#define CALLCOST_TRACE_TRACEE_H

#include "trace/backend.h"

struct tracee_state {
    bool entering; /* at a system call's entry, which `entry` describes */
    struct syscall_entry entry;
    int64_t result; /* at a system call's exit */
    uint64_t instruction_pointer, stack_pointer;
};

/* ptrace() with numbers in place of its pointers. */
long tracee_request(int request, pid_t thread, uintptr_t address, uintptr_t data);

/* `in_syscall` tells an exit from an entry where the kernel doesn't. */
bool tracee_read_state(pid_t thread, bool in_syscall, struct tracee_state *state);

/* Whether a step from that address to the present one ran a system call and also the instruction
 * after it, as under gVisor. */
bool tracee_stepped_twice(pid_t thread, uint64_t from, const struct tracee_state *now);

/* At an exec stop: removes the vDSO from the new program's auxiliary vector, so that its libraries
 * make real system calls instead, and has the vDSO itself make them for code that finds it some
 * other way. True also when it had none. */
bool tracee_hide_vdso(pid_t thread);

#endif
