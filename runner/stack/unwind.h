/* A stopped thread's native frames. What is learnt of an address is kept for the whole run. */
#ifndef CALLCOST_STACK_UNWIND_H
#define CALLCOST_STACK_UNWIND_H

#include "stack/frame.h"

#include <sys/types.h>

enum { STACK_MOST_FRAMES = 96 };

/* Knows where each process has its code. */
struct unwinder;

struct unwinder *unwinder_new(void);
/* Accepts NULL. The stacks that it gave stay valid. */
void unwinder_free(struct unwinder *unwinder);

/* To be called when the process may have mapped code, or has ended. */
void unwinder_forget(struct unwinder *unwinder, pid_t process);

/* Of a thread that is stopped at a system call. The stack ends at the first frame whose caller
 * can't be told for sure, and is empty where there is none. */
const struct stack *unwinder_stack(struct unwinder *unwinder, pid_t process, pid_t thread);

#endif
