/* What an observer sees. The thread stays stopped while a listener looks at its event. */
#ifndef CALLCOST_TRACE_EVENT_H
#define CALLCOST_TRACE_EVENT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

struct stack;

enum event_kind {
    EVENT_ENTRY,  /* into a system call. One that the kernel starts again is entered only once */
    EVENT_RESULT, /* of the one that the thread entered last; only ptrace sees this and the rest */
    EVENT_SIGNAL, /* is about to be delivered */
    EVENT_STEP,   /* of a thread that is being stepped */
    EVENT_BLANK,  /* a command's thread has gone on from a result, and stopped again at once */
    EVENT_BREAKPOINT, /* see observer_break_at() */
    EVENT_EXEC,
    EVENT_END,    /* of the thread, or of watching it */
    EVENT_BIRTH,  /* it has made a thread or a process, in the call of that name */
    EVENT_DOZE,   /* a thread sleeps, and is spared a stop if the listener finds its `stack` */
    EVENT_SAMPLE, /* in a system call, or without a name in user code */
};

struct event {
    enum event_kind kind;
    pid_t thread, process;
    double at_ns;
    double not_before_ns; /* when the observer last looked for a stop, and there was none */
    unsigned stops;       /* of the thread under ptrace so far, this one included */
    struct observer *observer;

    /* Of an entry and of its result. Names are interned. */
    const char *name;
    uint64_t arguments[6];
    bool only_wakes; /* a futex call that wakes another thread, and doesn't wait */
    bool arms_timer; /* that sends a signal */
    int64_t result;
    const char *failure; /* "ENOENT", or NULL */
    bool *wants_blank;   /* where one can follow this result, the listener may set it */

    /* The time that a sample stands for, or that laps.h has found. A sample that continues is more
     * of the thread's last one, and its thread need not be stopped. */
    double ran_ns, blocked_ns;
    bool continues;
    uint64_t code_kib; /* that a sample's process has mapped; 0 where that wasn't read */

    /* Of a doze, and of the sample that follows it without a stop. Otherwise `stack` is NULL. */
    uint64_t stack_pointer, instruction_pointer;
    const struct stack **stack;

    bool from_timer;       /* a signal's sender */
    unsigned instructions; /* that a step ran */

    /* Of a birth. The child's own events may come before it, even its end. */
    pid_t child;
    bool child_is_thread;
    bool is_newborn; /* of any event: its thread was born while it was heard */
    bool runs_on;    /* of an end: only the watching ends */
};

/* How the path of a socket begins: see sockets.h. */
#define SOCKET "socket"
#define LISTENING_SOCKET SOCKET " listening"
/* Of the descriptors that a poll waits for, only so many are looked up. */
enum { MOST_POLLED = 5 };

static inline bool path_is_socket(const char *path)
{
    size_t length = strlen(SOCKET);
    return strncmp(path, SOCKET, length) == 0 && (path[length] == '\0' || path[length] == ' ');
}

/* Returns true while the observer needn't come back to its caller between events, which is
 * quicker. */
typedef bool event_listener(void *data, const struct event *event);

#endif
