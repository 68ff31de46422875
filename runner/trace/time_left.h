/* A sleep that is cut writes the time that is left into its caller's memory. One that is then made
 * again and ends well must leave that as it was. */
#ifndef CALLCOST_TRACE_TIME_LEFT_H
#define CALLCOST_TRACE_TIME_LEFT_H

#include "trace/tracee.h"

struct time_left {
    uint64_t address; /* or 0 */
    struct tracee_words before;
    bool was_written;
};

/* At each entry of the thread, and at each exit. */
void time_left_keep(struct time_left *left, pid_t thread, const struct syscall_entry *call);
void time_left_restore(struct time_left *left, pid_t thread, int64_t result);

#endif
