/* What the two ways of observing have in common. */
#ifndef CALLCOST_TRACE_BACKEND_H
#define CALLCOST_TRACE_BACKEND_H

#include "trace/breakpoints.h"
#include "trace/observer.h"
#include "trace/thread.h"

/* A system call at its entry. `arch` is an AUDIT_ARCH_ value. */
struct syscall_entry {
    uint32_t arch;
    int number;
    uint64_t arguments[6];
};

/* What the sampler keeps of a thread. */
struct sampling {
    enum {
        SAMPLING_FREE,
        SAMPLING_INTERRUPTED,
        SAMPLING_DOZING, /* asleep without having been stopped, so each look asks whether it woke */
        SAMPLING_ASLEEP, /* and the end of its call will stop it */
    } phase;
    GList link;      /* among those that are looked at; without data, it isn't */
    int accounts[3]; /* see glance.h */
    struct schedule schedule;
    double scheduled_ns;        /* when that was read */
    double preemptions, sleeps; /* so far */
    double ran_ns, blocked_ns;  /* that no sample has stood for yet; either may be below 0 */
    bool has_slept;

    /* Of the look that found it. */
    bool was_asleep, was_preempted, has_rested;
    double since_ns, weight_ns, dozed_ns;
    struct schedule looked; /* what that had seen of the growth that is not taken in yet */
    unsigned looks;         /* that have found it dozing */
    uint64_t code_kib;
    struct event call;
    uint64_t stack_pointer;
    uint64_t slept_at; /* the sum of its stack and instruction pointers, or 0 where unknown */
};

/* A thread of an observed process. */
struct task {
    struct observer *observer;
    pid_t id, process;
    bool is_aside;
    bool has_run; /* since waited_ns was read */
    double waited_ns;

    uint64_t notice; /* seccomp only: of the system call that it waits in */

    /* ptrace only */
    struct repair *repair;
    struct breakpoints breakpoints;
    struct sampling sampling;
    bool is_newborn; /* it was traced from its start */
    unsigned stops;
    bool stops_at_syscalls, in_syscall;
    struct event entered;     /* the system call that it is in; without a name, none */
    struct event interrupted; /* one that the kernel may start again */
    uint64_t interrupted_at;  /* with this stack pointer */
    bool may_restart;         /* now: no handler is running, or has jumped away */
    bool awaits_blank;
    bool stepping;
    bool step_owed; /* its trap may still come after stepping has ended */
    uint64_t last_instruction;
};

struct observer {
    const struct backend *backend;
    int runner_end, child_end; /* a socket pair, for the handshake before exec */
    int fd;                    /* readable when there is something to serve */
    bool hide_vdso, hides_below, hid_vdso, detaching;
    bool of_command, has_root_status;
    pid_t root;
    pid_t launched; /* the root, if it is a command that dies with callcost; or 0 */
    int root_status;
    unsigned awake_in_vain; /* times in a row */
    unsigned stops_asleep, walks_owed;
    double found_none_ns; /* when it last looked for a stop in vain */
    double walk_due_ns;   /* while it samples */
    GHashTable *tasks;    /* by id */
    double waited_ns;
    struct sampler *sampler; /* or NULL, and then each system call is heard */
    double looks;            /* as many evenly spaced ones would tell as much */
    bool has_execed;
    GError *refused; /* of a descendant that could not be joined */

    event_listener *listener;
    void *data;
    bool keeps_serving; /* what the listener last returned */
    pid_t overlooked, stepped, held;
    bool (*keeps_holding)(void *data);
};

/* `watch` and those after it are optional. */
struct backend {
    bool (*before_exec)(const struct observer *observer);
    bool (*attach)(struct observer *observer, GError **error);
    void (*serve)(struct observer *observer);
    /* Lets a task that was held go on. */
    void (*let_go)(struct task *task);
    /* Sees to it that the task stops at its system calls. */
    void (*watch)(struct task *task);
    void (*detach)(struct observer *observer);
    void (*release)(struct observer *observer);
};

extern const struct backend ptrace_backend, seccomp_backend;

struct task *task_find(const struct observer *observer, pid_t id);
/* A task that is no thread of `process` is taken for a process of its own. */
struct task *task_add(struct observer *observer, pid_t id, pid_t process);
void task_remove(struct task *task);
void task_free(void *task);

bool task_is_heard(const struct task *task);
struct event event_of_entry(const struct syscall_entry *entry);
/* Fills in who and when. */
void task_emit(struct task *task, struct event event);

#endif
