/* Whether all of a native process's allocations go through the C library's malloc. */
#ifndef CALLCOST_STACK_NATIVE_ALLOCATORS_H
#define CALLCOST_STACK_NATIVE_ALLOCATORS_H

#include <sys/types.h>

#define MALLOC_COUNTER "callcost-malloc.so"

/* Takes such a worker. Returns NULL, or why a count at malloc could miss some. The caller frees it.
 */
char *allocators_why_missed(pid_t process);

#endif
