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

size_t tracee_word_size(const struct syscall_entry *call);

/* At a stop for a signal or an interruption: the system call that the thread returns from, with its
 * result. False if there is none, and always on aarch64, where the result has replaced the first
 * argument by then. */
bool tracee_read_return(pid_t thread, struct tracee_state *state);

/* Whether the thread has left a system call and run nothing since. The kernel has forgotten that
 * call's number by then, and `state` has the rest. */
bool tracee_read_arrival(pid_t thread, struct tracee_state *state);

/* For a thread on its way back from a system call to that address: has it arrive as from `call`
 * with that result, or with NULL make `call` first. */
bool tracee_set_call(pid_t thread, const struct syscall_entry *call, uint64_t returns_to,
                     const int64_t *result);

/* For the thread or for its process. */
bool tracee_has_pending_signal(pid_t thread);
/* Whether it is about to take one. The stop need not have been waited for. */
bool tracee_is_stopped_by_signal(pid_t thread);

struct tracee_words {
    size_t count;
    unsigned long values[2];
};

bool tracee_peek(pid_t thread, uint64_t address, struct tracee_words *words);
void tracee_poke(pid_t thread, uint64_t address, const struct tracee_words *words);

/* Whether a step from that address to the present one ran a system call and also the instruction
 * after it, as under gVisor. */
bool tracee_stepped_twice(pid_t thread, uint64_t from, const struct tracee_state *now);

/* At an exec stop: removes the vDSO from the new program's auxiliary vector, so that its libraries
 * make real system calls instead, and has the vDSO itself make them for code that finds it some
 * other way. True also when it had none. */
bool tracee_hide_vdso(pid_t thread);

#endif
