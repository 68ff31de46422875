/* The one way in which measuring reaches a worker: lines out, lines back. */
#ifndef CALLCOST_MEASURE_CHANNEL_CHANNEL_H
#define CALLCOST_MEASURE_CHANNEL_CHANNEL_H

#include "catalog/probe.h"
#include "trace/observer.h"
#include "trace/thread.h"
#include "worker/line.h"

struct launch {
    const struct program *program;
    const struct condition *condition;
    char *const *env; /* on top of the program's; or NULL */
    const char *cwd;  /* or NULL */
    int cpu;          /* for the measuring thread, or NO_CPU */
    bool born_pinned; /* the whole process starts on that CPU, and knows of no other */
    bool counting;    /* the observer stays; otherwise it leaves once the vDSO is hidden */
    enum observer_kind observer;
    bool hide_vdso;
    double timeout;
};

/* What a worker's own system says of it: the right answers of some probes. */
struct whereabouts {
    double pid, thread, parent, uid, now;
    const char *folder, *host; /* NULL where unknown */
};

struct channel {
    pid_t pid, thread;
    struct observer *observer; /* or NULL */

    void (*send)(struct channel *channel, const struct line *line);
    /* The next line, valid until the next use; or NULL, when the worker is lost. */
    char *(*receive)(struct channel *channel, GError **error);
    /* Sets the time, and returns whether the measuring thread's schedule is known too. */
    bool (*look)(struct channel *channel, double *now_ns, struct schedule *schedule);
    void (*close)(struct channel *channel);
    /* Waits for the worker's hello; NULL where there is none to wait for. An error whose code is
     * EXIT_DONE is no fault: such a worker can't run here. */
    bool (*greet)(struct channel *channel, GError **error);
    /* Serves the observer for that long, with no reply to wait for. */
    void (*wait)(struct channel *channel, double ns);
    /* Makes another thread the measuring one; needed only where a worker migrates. */
    void (*follow)(struct channel *channel, pid_t thread);
    double (*resident_bytes)(struct channel *channel); /* optional */
    double extra_seconds;             /* that the next reply may take beyond the timeout */
    const struct whereabouts *remote; /* of a worker on another system, whose `pid` is then 0 */
};

/* Starts a worker. Errors are as for `greet`. */
typedef struct channel *channel_opener(const struct launch *launch, GError **error);

channel_opener channel_open_child;
channel_opener channel_open_in_process; /* only for the native program */

#endif
