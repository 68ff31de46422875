/* What is left to do of a system call that was cut short: the rest of a transfer, or of a wait. */
#ifndef CALLCOST_TRACE_REMAINDER_H
#define CALLCOST_TRACE_REMAINDER_H

#include "trace/backend.h"
#include "trace/descriptor.h"

struct remainder {
    struct syscall_entry next; /* the call that goes on with it */
    int64_t done;              /* so far, in the unit of the call's result */
    double timeout_ns;         /* INFINITY without one, NAN if unknown */
    bool timeout_renews;       /* whenever something was transferred */
    int64_t timeout_result;    /* if nothing was done by then */
    struct descriptor descriptor;

    /* private */
    const struct call_form *form;
    struct syscall_entry whole;
    GArray *buffers;
    uint64_t wanted, asked, flags;
};

enum progress {
    PROGRESS_FINISHED,
    PROGRESS_SHORT, /* by a signal, or else for a reason of its own, which ends it */
    PROGRESS_MORE,
};

/* Whether the kernel gives that result to a call that it is about to start again. */
bool result_is_restart(int64_t result);

/* Whether a signal could have given the call that result. It makes no system call. */
bool remainder_is_possible(const struct syscall_entry *call, int64_t result);

/* Of a call that the stopped thread made. Give it the call's result next. NULL if the call is of no
 * kind that can be taken up again. */
struct remainder *remainder_new(pid_t process, pid_t thread, const struct syscall_entry *call);
void remainder_free(struct remainder *remainder);

/* Takes that much off a timeout that `next` has in a register, so that it ends in time even if the
 * tracer has left by then. */
void remainder_shorten(struct remainder *remainder, double ns);

/* Takes the result of `next`, and sets `next` again unless the call is finished. */
enum progress remainder_advance(struct remainder *remainder, int64_t result);
/* What the whole call returns, if its last part returned that. */
int64_t remainder_result(const struct remainder *remainder, int64_t last);

#endif
