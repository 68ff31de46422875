/* Whether all of a native process's allocations go through the C library's malloc. */
#ifndef CALLCOST_STACK_NATIVE_ALLOCATORS_H
#define CALLCOST_STACK_NATIVE_ALLOCATORS_H

#include <sys/types.h>

/* Takes such a worker, and the name of the library that counts in it. Returns NULL, or why that
 * could miss some. The caller frees it. */
char *allocators_why_missed(pid_t process, const char *counter);

#endif
