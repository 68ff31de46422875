/* What /proc says of a thread without a stop. Its files stay open, since to open one costs more
 * than to read it. */
#ifndef CALLCOST_TRACE_GLANCE_H
#define CALLCOST_TRACE_GLANCE_H

#include "trace/backend.h"
#include "trace/tracee.h"

/* Zeros where the thread is unseen. */
struct glance {
    char state;                   /* as in proc(5) */
    double switches, preemptions; /* how often it has given its CPU up, and has lost it */
    uint64_t code_kib;            /* mapped in its process */
};

struct glance glance_at_status(struct task *task);
/* Leaves `schedule` as it is where that fails. */
void glance_at_schedule(struct task *task, struct schedule *schedule);
/* The call that it sleeps in, without its `arch`. The number is -1 for a page fault, and all is 0
 * where the kernel doesn't tell. False if it is awake. */
bool glance_at_call(struct task *task, struct tracee_state *state);

/* Closes its files until the next glance. */
void glance_away(struct task *task);

#endif
