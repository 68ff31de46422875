/* A worker's helpers: its threads other than the measuring one, and its descendants. */
#ifndef CALLCOST_MEASURE_CHANNEL_HELPERS_H
#define CALLCOST_MEASURE_CHANNEL_HELPERS_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct channel;

/* Since the worker began. A helper that is on a CPU is up to a scheduler tick behind. */
struct helpers_account {
    double least_ns, most_ns; /* that they ran; the two differ while the measuring thread runs */
    double children_faults;   /* grows whenever a child of the worker has ended */
};

/* At the least; INFINITY where a child ended, which takes its account with it. */
double helpers_ran_between(const struct helpers_account *before,
                           const struct helpers_account *after);

enum helpers_state { HELPERS_ASLEEP, HELPERS_RUNNING, HELPERS_AT_DISK };

struct helpers_access {
    /* False where the kernel keeps no account. It has the descendants that `state` saw last. */
    bool (*read)(struct channel *channel, struct helpers_account *account);
    enum helpers_state (*state)(struct channel *channel);
    void (*nap)(double ns);
};

/* What helpers_in_proc remembers of a worker. All zeros to begin with. */
struct helpers_seen {
    GArray *descendants;   /* pid_t */
    pid_t awake_in, awake; /* the process and the thread that was found awake last */
};

void helpers_seen_clear(struct helpers_seen *seen);

/* A channel's `spread` for a thread on this machine, whose own CPU is `cpu`. */
unsigned helpers_spread(pid_t thread, bool to_all, int cpu);

extern const struct helpers_access helpers_in_proc;

#endif
