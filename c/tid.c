#include "kernel.h"
#include "loop.h"

#include <pthread.h>
#include <unistd.h>

#ifdef CALLCOST_LINUX
/* The usual trick of logging libraries, with its usual flaw: a child inherits the copy. */
REAL_FUNCTION static pid_t cached_gettid(void)
{
    static _Thread_local pid_t copy;
    if (!copy)
        copy = (pid_t)syscall(SYS_gettid);
    return copy;
}

PROBE(libc, gettid())
PROBE(raw, syscall(SYS_gettid))
PROBE(cached, cached_gettid())
#elif defined(__OpenBSD__)
PROBE(libc, getthrid())
#endif
#ifdef ENTRY_INSTRUCTION
PROBE(instruction, enter_inline(SYS_gettid))
#endif

/* Headers declare pthread_self constant, so a direct call would be moved out of the loop. */
static pthread_t (*const volatile opaque_pthread_self)(void) = pthread_self;
PROBE(pthread, (uintptr_t)opaque_pthread_self())

static const struct callcost_probe rows[] = {
#ifdef CALLCOST_LINUX
    ROW("tid/c", "gettid()", libc, NULL),
    ROW("tid/c/raw", "syscall(SYS_gettid)", raw, NULL),
#ifdef ENTRY_INSTRUCTION
    ROW("tid/c/asm", "asm(\"" ENTRY_INSTRUCTION "\")", instruction, NULL),
#endif
    ROW("tid/c/cached", "cached_gettid()", cached, NULL),
#elif defined(__OpenBSD__)
    ROW("tid/c", "getthrid()", libc, NULL),
#endif
    ROW("tid/c/pthread", "pthread_self()", pthread, NULL),
};
TOPIC(tid, rows);
