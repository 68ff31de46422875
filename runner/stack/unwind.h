/* A stopped thread's frames. What is learnt of an address is kept for the whole run. */
#ifndef CALLCOST_STACK_UNWIND_H
#define CALLCOST_STACK_UNWIND_H

#include "stack/frame.h"

#include <sys/types.h>

/* For all unwinders: a limit in place of STACKS_MOST_MIB, and one on the frames that are left when
 * stacks share their common callers, as they do in a report. */
void stacks_limit(int mib, unsigned frames);

/* Knows where each process has its code, and which runtimes are among it. */
struct unwinder;

struct unwinder *unwinder_new(void);
/* One that reads no language's frames, and no lines. */
struct unwinder *unwinder_new_native(void);
/* Accepts NULL. The stacks that it gave stay valid. */
void unwinder_free(struct unwinder *unwinder);

/* To be called when the process has run exec, or has ended. */
void unwinder_forget(struct unwinder *unwinder, pid_t process);
/* To be called when it may have mapped code from a file. Forgetting it does too, but is slower. */
void unwinder_remap(struct unwinder *unwinder, pid_t process);

/* Of a thread that is stopped at a system call. The stack ends at the first frame whose caller
 * can't be told for sure, and is empty where there is none. Once stacks fill their memory, one that
 * is new is empty too. Its `why_partial` says what is missing, for a person to read. */
const struct stack *unwinder_stack(struct unwinder *unwinder, pid_t process, pid_t thread);

/* Of a thread that sleeps with these two registers, without a stop. The others are taken from its
 * last stop at that place, and may have changed: so this is NULL unless it comes to a stack that a
 * stop has given before. The caller sees to it that the thread has slept throughout. */
const struct stack *unwinder_known_stack(struct unwinder *unwinder, pid_t process, pid_t thread,
                                         uint64_t stack_pointer, uint64_t pc);

/* After a stack of that process: the name of its static variable at that address, or NULL. */
const char *unwinder_variable(struct unwinder *unwinder, pid_t process, uint64_t address);

/* Likewise: a stack of one frame, the `go` statement that started that goroutine; or NULL. */
const struct stack *unwinder_go_start(struct unwinder *unwinder, pid_t process, pid_t thread,
                                      const struct stack *stack);

/* Whether a runtime in that process gives a native thread to one of its own after another. */
bool unwinder_reuses_threads(struct unwinder *unwinder, pid_t process);

enum { MOST_STOPS = 4 };

struct stops {
    size_t count;
    uint64_t addresses[MOST_STOPS];
    bool are_for_all; /* threads, and not only for those with an event loop */
};

/* Of a job for Node's pool. */
struct request {
    const struct stack *stack;
    pid_t thread;
    unsigned serial; /* of that thread's breakpoints */
};

/* Likewise: where its threads have to stop for requests to be known, and sleeps. */
struct stops unwinder_stops(struct unwinder *unwinder, pid_t process);
/* For a thread that has stopped at one of those. */
void unwinder_at_stop(struct unwinder *unwinder, pid_t process, pid_t thread, unsigned serial);
/* Whether the stack that was read last runs a job of that pool. Its request may be NULL. */
bool unwinder_runs_job(struct unwinder *unwinder, pid_t process, const struct request **request);

/* From now on, the stops include that for sleeps which make no system call: see sleep_stop.h. */
void unwinder_stop_for_sleeps(struct unwinder *unwinder);
/* For a thread at any of the stops: its stack if it is about to sleep, and otherwise NULL. */
const struct stack *unwinder_sleeper(struct unwinder *unwinder, pid_t process, pid_t thread);
/* Whether a thread of that process, which has made all its stops or not, may have slept unseen. */
bool unwinder_misses_sleeps(struct unwinder *unwinder, pid_t process, bool has_stopped);

#endif
