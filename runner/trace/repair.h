/* Gives a traced thread's system calls the results that they have without a tracer.
 *
 * The kernel wakes a traced thread even for a signal that it ignores, and for PTRACE_INTERRUPT.
 * That cuts a transfer short, and fails some waits with EINTR. A repair sets the thread back to
 * make the rest of the call, and in the end gives it the whole result and its own registers. A
 * handler or a stop of the job ends the call as it would alone.
 *
 * On x86 the tracer need not stop at system calls. Without that, a timeout is counted from the
 * first cut, a cut sleep keeps the time left that it wrote, and a cut goes unseen if another thread
 * takes the signal. On aarch64 only a call whose entry was seen can be repaired.
 *
 * These calls can still return early:
 * - a transfer that is being finished when tracing ends;
 * - without pidfd_getfd, a call on a socket with a timeout, or a read that waits for SO_RCVLOWAT or
 *   VMIN bytes;
 * - a partly done call with MSG_PEEK, MSG_OOB, MSG_ZEROCOPY or Unix control data, and likewise
 *   recvmmsg with a timeout, sendmmsg on a stream, and io_uring_enter;
 * - a call on a device other than a terminal, /dev/zero or /dev/urandom;
 * - any call of a 32-bit Arm program, or of a process whose memory can't be read;
 * - on aarch64, a probe's call while it is not being counted. */
#ifndef CALLCOST_TRACE_REPAIR_H
#define CALLCOST_TRACE_REPAIR_H

#include "trace/tracee.h"

struct repair;

/* One for each traced thread, and a new one after its exec. */
struct repair *repair_new(pid_t process, pid_t thread);
/* Accepts NULL. */
void repair_free(struct repair *repair);

/* At each stop at a system call. Returns false if the stop is the repair's and not the program's.
 * Otherwise `state` has the true result. */
bool repair_at_syscall(struct repair *repair, struct tracee_state *state);

struct repair_outcome {
    int deliver;    /* the signal to resume with, or 0 */
    bool ends_call; /* whose exit was kept back, with this result */
    int64_t result;
};

/* At each stop for a signal, and each PTRACE_EVENT_STOP, with its wait status. */
struct repair_outcome repair_at_signal(struct repair *repair, int status);

/* Before each resumption. Returns whether that has to be by PTRACE_SYSCALL, which is so at least if
 * the tracer wants it. */
bool repair_resume(struct repair *repair, bool wants_syscalls);
bool repair_is_under_way(const struct repair *repair);

/* PTRACE_INTERRUPT, in a way that is repaired. */
void repair_interrupt(struct repair *repair);
/* Likewise for a thread that may be asleep in a call whose entry went unseen. The time that it has
 * slept then counts towards its timeout, where the kernel tells that. */
void repair_interrupt_sleep(struct repair *repair);
/* At the stop for that: the thread is known to have slept at least so long. */
void repair_note_sleep(struct repair *repair, double ns);
/* Whether the program would get another result if the tracer left now. */
bool repair_needs_tracer(const struct repair *repair);

/* Ends the waits whose time is up. Call it on each SIGCHLD, of which one comes when that is due. */
void repair_keep_time(void);

/* Before the tracer leaves: has a transfer end with what it has done. Returns false for as long as
 * the thread's stops must still be served for that. */
bool repair_wind_up(struct repair *repair);

#endif
