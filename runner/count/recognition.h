/* Whether a system call comes from code that works for the runtime itself. */
#ifndef CALLCOST_COUNT_RECOGNITION_H
#define CALLCOST_COUNT_RECOGNITION_H

#include "catalog/runtime_code.h"
#include "stack/frame.h"
#include "trace/event.h"

/* The first frame outside the object that made the system call, or NULL. */
const struct frame *caller_of_library(const struct stack *stack);

enum code_owner owner_in_call(const struct runtime_code *code, const struct event *entry,
                              const struct stack *stack, bool on_first_thread);
/* By the first of `codes` (struct runtime_code) whose frames the stack has. Both may be NULL. */
enum code_owner owner_in_command(const GArray *codes, const char *name, const struct stack *stack);

/* Whether a command's system call waits for work: what the first of the rules on waits says that
 * fits its stack, or else `by_call`. The stack may be NULL. */
bool wait_is_idle(const GArray *codes, const char *name, const struct stack *stack, bool by_call);
/* Likewise, whether only time can end it. */
bool wait_is_sleep(const GArray *codes, const char *name, const struct stack *stack, bool by_call);

/* For a runtime without symbols, which was made to do its own work and nothing else: the function
 * that had the C library make this system call is the runtime's, for the rest of the run. */
void learn_runtimes_site(const char *name, const struct stack *stack);

enum goroutine { NO_GOROUTINE, MAIN_GOROUTINE, OTHER_GOROUTINE };
/* None also for a stack that doesn't reach its goroutine's start. Accepts NULL. */
enum goroutine goroutine_of(const struct stack *stack);

#endif
