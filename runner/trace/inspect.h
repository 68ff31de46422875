/* What the kernel has just told a thread, which is stopped at that result. */
#ifndef CALLCOST_TRACE_INSPECT_H
#define CALLCOST_TRACE_INSPECT_H

#include "trace/sockets.h"

/* Equal answers have equal digests. When a file was last read is no part of an answer. */
struct answer {
    bool is_known;
    uint64_t digest;
    int64_t size; /* of a regular file that was opened; otherwise 0 */
};

/* Of a system call that asks about a path or a constant, or opens a file. An open's answer is the
 * file's identity, size and change time; it is unknown for a file that stores nothing, such as a
 * device or one in /proc. */
struct answer inspect_answer(const struct event *result);

/* What an open of the descriptor's file would answer now. */
struct answer inspect_file(const struct event *result, int fd);

/* Whether an open may create, empty or write its file. */
bool inspect_opens_to_change(const struct event *result);

/* Whether each write to the descriptor waits for the disk. */
bool inspect_writes_through(const struct event *result, int fd);

/* Of a TCP connection with Nagle's algorithm on, all of whose data has left without loss: how long
 * ago the last did. Otherwise NAN. */
double inspect_last_sent_ns(const struct event *result, int fd);

/* Whether a poll would have slept if nothing had been ready. */
bool inspect_would_wait(const struct event *result);

/* The path of the first descriptor that a poll has returned, which the caller frees; or NULL. */
char *inspect_ready(const struct event *result, struct sockets *sockets, bool *has_hung_up);

/* The thread's page faults so far, or NAN. */
double inspect_faults(const struct event *result);
/* What the first touch of a new page takes here and now. */
double inspect_fault_ns(void);

#endif
