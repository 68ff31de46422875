/* The runner's side of the worker protocol.
 *
 * A request that goes wrong returns false or NULL after making the job's row failed or skipped. */
#ifndef CALLCOST_MEASURE_WORKER_H
#define CALLCOST_MEASURE_WORKER_H

#include "measure/channel/channel.h"
#include "measure/job.h"
#include "measure/timing/timing.h"

struct worker {
    struct channel *channel;
    bool lost; /* it died or hung, and takes no more requests */
    unsigned slots;
    bool is_spread; /* over all allowed CPUs */
    unsigned cpus;  /* that its measuring thread may use */
    bool migrates;  /* its calls may move from thread to thread */
    bool tells_no_compiling, has_touched_heap;
};

/* Starts a worker for the job's program and environment; `launch` says the rest. */
struct worker *worker_open(const struct channel_kind *kind, struct launch launch, struct job *job);
/* Its two halves, for workers that start side by side. The second accepts NULL, and closes a worker
 * that fails. */
struct worker *worker_start(const struct channel_kind *kind, struct launch launch, struct job *job);
struct worker *worker_greet(struct worker *worker, struct job *job);
/* Accepts NULL. */
void worker_close(void *worker);

/* Gives the measuring thread all allowed CPUs, or its one again. */
void worker_spread(struct worker *worker, bool to_all);

bool worker_load(struct worker *worker, struct job *job);
/* worker_open() and worker_load() in one. */
struct worker *worker_open_loaded(const struct channel_kind *kind, struct launch launch,
                                  struct job *job);

bool worker_time(struct worker *worker, struct job *job, double calls, struct batch *batch);

/* How long the runtime has spent compiling so far; left alone where it doesn't say. */
bool worker_compiled_ns(struct worker *worker, struct job *job, double *ns);

/* Has the runtime touch the pages that its young objects will get, if it knows how. */
bool worker_touch_heap(struct worker *worker, struct job *job);
/* Lets the calls move between threads, in a runtime that does so. */
bool worker_let_migrate(struct worker *worker, struct job *job);

/* The reply to `allocations`, with NAN for what it doesn't tell. Pairs are of blocks and bytes. */
struct allocated {
    double sums[2], malloced[2], others_bytes;
    char *why_unknown; /* the caller frees it */
};
bool worker_allocations(struct worker *worker, struct job *job, double calls,
                        struct allocated *told);
/* How many blocks its account gains in that time without any call; 0 if it doesn't say. */
bool worker_idle_allocations(struct worker *worker, struct job *job, double ns, double *blocks);
/* NAN where it is unknown. */
double worker_resident_bytes(const struct worker *worker);

/* What a worker with an event loop says of a `count`. */
struct counted {
    bool has_event_loop;
    bool unfinished; /* what they left in it was not done in time */
};

/* Has the worker make the calls between its markers, and then run its event loop for up to
 * `follow_ns`, unless that is NAN. */
bool worker_count(struct worker *worker, struct job *job, double calls, double follow_ns,
                  struct counted *counted);
/* Lets time pass without a call, in which an event loop runs. */
bool worker_idle(struct worker *worker, struct job *job, double ns);
/* What a worker knows of its timers. */
struct told_timers {
    double longest_ns; /* 0 without any, and infinite if it can't read them */
    bool include_alarm;
};
bool worker_timers(struct worker *worker, struct job *job, struct told_timers *timers);
/* Has the worker set its collector and its scheduler to work between its markers, if it knows how.
 */
bool worker_rehearse(struct worker *worker, struct job *job);

/* Fails the job, and takes no more requests. Returns false. */
bool worker_lose(struct worker *worker, struct job *job, const char *reason);

/* The caller frees the text. NULL with the job still live means that the probe has no answer, or
 * that the runtime can't fork. */
char *worker_answer(struct worker *worker, struct job *job);
char *worker_answer_after_fork(struct worker *worker, struct job *job, double *child_pid);

/* For several workers at once: sends a command with whole numbers, and later takes the two numbers
 * of its reply. */
void worker_begin(struct worker *worker, const struct job *job, const char *command,
                  const double *numbers, size_t count);
bool worker_finish(struct worker *worker, struct job *job, double *first, double *second);
/* Take the replies to a `time` whose times are not wanted, and to a `touch`. */
void worker_finish_time(struct worker *worker, struct job *job);
void worker_finish_touch(struct worker *worker, struct job *job);

#endif
