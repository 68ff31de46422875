/* Words for what a system call is and does. Names are interned. */
#ifndef CALLCOST_TRACE_SYSCALL_H
#define CALLCOST_TRACE_SYSCALL_H

#include <stdbool.h>
#include <stdint.h>

/* "getpid", or "syscall_N" for a number that neither base/sysent.h nor libseccomp knows. */
const char *syscall_name(uint32_t arch, int number);

/* Whether syscall_name() could give this name on any architecture. */
bool syscall_name_exists(const char *name);

/* On the runner's own architecture; negative for a name that it lacks. */
int syscall_number(const char *name);

/* Whether a vDSO can answer it, on any architecture. */
bool syscall_is_in_vdso(const char *name);

/* What the cheapest system call takes here and now, in ns. */
double syscall_entry_ns(void);

/* "ENOENT" */
const char *errno_name(int number);

#endif
