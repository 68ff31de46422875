/* A traced worker with its ledger: has it make calls or let time pass, a window at a time.
 *
 * Threads are served whenever the worker is waited for, and what they do outside a window is lost.
 * So during a watch, every request goes through here.
 *
 * A request that goes wrong returns NULL or false, as those of worker.h do. */
#ifndef CALLCOST_MEASURE_WATCH_WATCHER_H
#define CALLCOST_MEASURE_WATCH_WATCHER_H

#include "base/clock.h"
#include "count/attribution.h"
#include "count/timers.h"
#include "measure/worker.h"

/* How long the work that a window's calls queued may take. After two misses it isn't waited for. */
#define FOLLOW_NS (2 * NS_PER_SECOND)
enum { MOST_TIMES_UNFINISHED = 2 };

/* A thread may sleep this long between two pieces of queued work without being taken for idle. */
#define NAP_NS (10 * NS_PER_MS)

enum watcher_flag {
    WATCH_STACKS = 1 << 0,
    WATCH_PATHS = 1 << 1,
    WATCH_TIMERS = 1 << 2,
    WATCH_ONLY_CALLS = 1 << 3, /* and nothing that they cause elsewhere */
    WATCH_SETUP = 1 << 4, /* for an observer that can't wake the threads that are asleep by then */
};

/* A clock that stands still while the worker or the runner waits for a CPU, and in pauses. */
struct stopwatch {
    double now_ns, waited_ns, ran_ns;
};

/* Of the calling thread at a marker: see handover.h. */
struct hold {
    bool is_due; /* another thread may have woken since the last */
    bool has_started;
    struct stopwatch started;
    double nap_ends_ns;
};

struct watcher {
    struct worker *worker;
    struct job *job; /* may be changed between windows */
    struct caller caller;
    struct ledger ledger;
    struct unwinder *unwinder; /* or NULL */
    struct timers *timers;     /* or NULL */
    struct finder *finder;     /* or NULL */
    struct controls controls;
    double pause_ns; /* the longest period of a timer that is waited for */

    GPtrArray *pauses;   /* struct window *: those that came of the latest request */
    bool has_event_loop; /* on the calling thread */
    bool is_controlled;  /* the first work outside the calls has been looked into */
    bool has_late_work;  /* which was seen to come after all threads had gone to sleep */
    double paused_ns;    /* in all */
    unsigned times_unfinished, times_loop_unfinished;
    struct hold hold;

    const struct stopwatch *window_started; /* while calls are being made */
    double window_budget_ns;
    bool is_swamped; /* a window went over that: it is incomplete, and tracing has ended */
    unsigned events;
};

static inline struct observer *observer_of(const struct watcher *watcher)
{
    return watcher->worker->channel->observer;
}

/* Takes a worker that has loaded nothing yet. */
struct watcher *watcher_new(struct worker *worker, struct job *job, unsigned flags,
                            double pause_ns);
/* Accepts NULL. The worker goes on unwatched. */
void watcher_free(struct watcher *watcher);

/* Begins to watch, once the job is loaded, and learns what the worker does without any call. */
bool watcher_begin(struct watcher *watcher);
/* Has the runtime do its own work, if it offers that, to learn from where it does it. Nothing of
 * the user's may be loaded yet. */
bool watcher_rehearse(struct watcher *watcher);

/* Makes the window's calls, and follows what they set going. With `overlook`, the calling thread
 * runs at full speed and is not booked. */
bool watcher_call(struct watcher *watcher, struct window *window, bool overlook);

/* Lets time pass. Adds a window to `pauses`; `saw_work` says whether a call's work came in it. */
bool watcher_pause(struct watcher *watcher, double ns, bool *saw_work);

/* The longest timer that the worker knows of. Adds a window to `pauses`, as other threads go on
 * while it answers. */
bool watcher_ask_for_timers(struct watcher *watcher, double *ns);

/* Lets time pass before any call, to see what the setup alone keeps going. */
bool watcher_pause_before_calls(struct watcher *watcher);
/* Whether the control had ticks that the setup alone is not known to have. They may as well be a
 * long piece of a call's work. */
bool watcher_doubts_ticks(const struct watcher *watcher);

/* Whether the calls keep leaving work in the event loop that isn't done in time. */
bool watcher_gave_up_on_loop(const struct watcher *watcher);

/* Whether other threads don't get done in time. */
bool watcher_gave_up_on_threads(const struct watcher *watcher);
/* Whether all threads but the calling one sleep. */
bool watcher_is_quiet(const struct watcher *watcher);

/* Of the worker and its descendants. */
unsigned watcher_threads(const struct watcher *watcher);
/* Whether anything could run while the calling thread makes no call. */
bool watcher_has_background(const struct watcher *watcher);

struct stopwatch stopwatch_start(const struct watcher *watcher);
double stopwatch_ns(const struct watcher *watcher, struct stopwatch started);

/* In the user's terms: the generated file's lines are those of the call and the setup. */
void describe_in_probe(void *probe, const struct stack *stack, size_t depth, GArray *lines);

#endif
