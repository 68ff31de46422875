/* The system calls that can be taken up again once they are cut short, and where each has its
 * arguments. */
#ifndef CALLCOST_TRACE_CALL_FORM_H
#define CALLCOST_TRACE_CALL_FORM_H

#include "trace/backend.h"

enum shape {
    WAIT,       /* has no part done when it is cut */
    CONNECTION, /* likewise, on a socket */
    BUFFER,
    VECTOR,
    MESSAGE,
    MESSAGES,
    RANDOM,
    COPY,   /* between descriptors */
    EVENTS, /* of asynchronous I/O */
    RING,
};

enum time_form { MILLISECONDS = 1, TIMESPEC, TIMESPEC64 };

/* Arguments are counted from 1 here, and 0 is none. */
struct call_form {
    const char *name;
    enum shape shape;
    int fd;
    bool writes;
    int count, flags, timeout;
    enum time_form time_form;
    int timeout_errno;
};

enum { I386_READ = 3, I386_WRITE = 4, I386_SOCKETCALL = 102, I386_SEND = 369, I386_RECEIVE = 371 };

/* NULL for any other call. */
const struct call_form *call_form_of(const struct syscall_entry *call);
uint64_t call_argument(const struct syscall_entry *call, int place);
/* Words of that size from the thread's memory, each widened. */
bool call_read_words(pid_t thread, uint64_t address, size_t size, uint64_t *words, size_t count);

bool call_is_socketcall(const struct syscall_entry *call);
/* The direct system call that does the same, or one with the number -1. */
struct syscall_entry call_unpack_socketcall(pid_t thread, const struct syscall_entry *call);

#endif
