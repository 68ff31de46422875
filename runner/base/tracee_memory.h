/* Reads the memory of a traced thread, by whichever way the kernel allows. */
#ifndef CALLCOST_BASE_TRACEE_MEMORY_H
#define CALLCOST_BASE_TRACEE_MEMORY_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

enum { MEMORY_REFUSED = -1 };

/* For a person to read, wherever a process's memory or its entries in /proc are refused. */
#define UNREADABLE_REASON                                                                          \
    "the kernel lets nobody without CAP_SYS_PTRACE look into a process that has changed its user " \
    "or is not dumpable"
#define UNREADABLE_REMEDY                                                                          \
    "start callcost as that user, or as root with the capability (docker run --cap-add "           \
    "SYS_PTRACE)"

/* Returns how many bytes were there before the first page that isn't, or MEMORY_REFUSED. */
ssize_t tracee_memory_read(pid_t thread, uint64_t address, void *to, size_t size);

/* Likewise for several pieces, as process_vm_readv() takes them. Both lists have as many bytes. */
ssize_t tracee_memory_read_pieces(pid_t thread, const struct iovec *here, size_t heres,
                                  const struct iovec *there, size_t theres);

#endif
