/* Hardware breakpoints in one traced thread. No child or new thread inherits them.
 *
 * A debug register that is set by ptrace needs no further rights, and costs least. But it stays set
 * when the tracer dies, and its SIGTRAP then ends the process. So it is only for a process that is
 * traced to its end, and is killed with its tracer anyway.
 *
 * All others get perf events, which the kernel removes with their descriptors. Those don't raise
 * SIGTRAP, since a signal that the tracer has not yet waited for is delivered when that dies. They
 * raise SIGWINCH, which is ignored by default, and which nobody sends to a single thread. Two
 * signals of a kind merge, and a thread of Go's that misses one SIGURG is never preempted again.
 */
#ifndef CALLCOST_TRACE_BREAKPOINTS_H
#define CALLCOST_TRACE_BREAKPOINTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { MOST_BREAKPOINTS = 4 };

struct breakpoints {
    unsigned serial; /* new each time that they are set; 0 while they are not */
    bool is_by_ptrace;
    size_t count;
    uint64_t addresses[MOST_BREAKPOINTS];
    int fds[MOST_BREAKPOINTS]; /* kept once closed, to know a signal that was on its way */
    uint64_t hits;
    bool is_blocked; /* their signal */
};

/* For a thread that is stopped. False, with errno, where the kernel refuses. */
bool breakpoints_set(struct breakpoints *breakpoints, pid_t thread, const uint64_t *addresses,
                     size_t count, bool dies_with_tracer);
void breakpoints_remove(struct breakpoints *breakpoints);

enum breakpoint_stop { NO_BREAKPOINT, AT_BREAKPOINT, PAST_BREAKPOINT };
/* What a stop for that signal is. One that comes too late removes the breakpoints. */
enum breakpoint_stop breakpoints_at_signal(struct breakpoints *breakpoints, pid_t thread,
                                           int number);
/* To be called when the thread, which is stopped, may have changed its signal mask. */
void breakpoints_see_mask(struct breakpoints *breakpoints, pid_t thread);
/* Their serial number if the thread has stopped at each one that it passed; otherwise 0. */
unsigned breakpoints_unbroken(const struct breakpoints *breakpoints);

#endif
