/* The one way in which measuring reaches a worker: lines out, lines back. */
#ifndef CALLCOST_MEASURE_CHANNEL_CHANNEL_H
#define CALLCOST_MEASURE_CHANNEL_CHANNEL_H

#include "catalog/probe.h"
#include "measure/channel/helpers.h"
#include "trace/observer.h"
#include "trace/thread.h"
#include "worker/line.h"

/* It discards what is written, as /dev/null does. But programs know that one, and skip work for it:
 * grep stops at the first match. */
#define OUTPUT_SINK "/dev/zero"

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
    double (*ran_ns)(void); /* the CPU time so far, or NAN; only where `pid` can't tell it */
    double extra_seconds;   /* that the next reply may take beyond the timeout */
    const struct whereabouts *remote; /* of a worker on another system, whose `pid` is then 0 */

    /* Gives the measuring thread all allowed CPUs, or its one again. Returns how many it has then.
     * Optional, and so is the next. */
    unsigned (*spread)(struct channel *channel, bool to_all);
    const struct helpers_access *helpers;
    struct helpers_seen seen;
};

/* A way to reach workers, and what it allows. */
struct channel_kind {
    /* Starts a worker. Errors are as for `greet`. */
    struct channel *(*open)(const struct launch *launch, GError **error);
    enum why why_no_tracing; /* 0 where they can be traced */
    bool shares_machine;     /* their CPUs, clock and kernel are the runner's */
    bool shares_process;     /* and so is its process */
    double least_batch_ns;

    /* What an empty call costs on the measuring CPU right now, in ns. NAN where the clock is too
     * slow to tell. */
    double (*yardstick)(void);
    /* Of the workers' system, as machine_describe(), cpus_usable() and cpus_choose() give them. */
    json_t *(*describe_machine)(int cpu);
    GArray *(*usable_cpus)(void);
    GArray *(*choose_cpus)(const char *request, GError **error);
    unsigned (*cpu_count)(void);
};

/* The last two serve only the native program, and the last needs remote_connect(). */
extern const struct channel_kind child_channel, in_process_channel, remote_channel;

#endif
