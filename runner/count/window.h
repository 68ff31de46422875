/* What the ledger fills: the system calls of a stretch of time, summed by site. A command is one
 * window, and a call has several. */
#ifndef CALLCOST_COUNT_WINDOW_H
#define CALLCOST_COUNT_WINDOW_H

#include "count/files.h"
#include "report/tally.h"
#include "stack/frame.h"

#include <sys/types.h>

/* All of a command's system calls are IN_CALLS. */
enum origin {
    IN_CALLS,    /* on the calling thread, during the calls */
    AFTER_CALLS, /* on that thread, when its event loop runs */
    OTHER_THREAD,
    OTHER_PROCESS,
};

/* The system calls of one name from one stack, whose frames are still addresses. */
struct raw_site {
    /* What tells it from the others. Texts are interned. */
    const char *name;
    const struct stack *stack; /* or NULL */
    struct handovers handovers;
    const char *program; /* of a command; or NULL */
    pid_t thread;        /* of a call; 0 for a command */
    enum origin origin;
    bool from_timer;    /* in the handler of a timer's signal */
    bool is_for_either; /* the call or its `before` */

    bool is_runtimes;
    bool is_idle;     /* it waits for work */
    bool is_doubtful; /* for want of a stack, it may be */
    bool starts_programs;
    bool lost_paths; /* there was no room for some */
    double count;    /* of system calls, or of samples */
    double kernel_ns, blocked_ns;
    double for_work_ns;      /* the part of the latter in calls that await work */
    double caused;           /* how many of them are the call's: see attribution.h */
    double unreadable_paths; /* of them, those whose paths the kernel refused */
    double timeouts;         /* of them, the waits that nothing but their timeout ended */
    struct tally errors;
    struct file_use *uses; /* a list */
    double last_ns;
    double burst_ns, burst, longest_burst; /* system calls in quick succession */
};

/* A system call between its entry and its result. Its files are NULL where it has none. */
struct pending_call {
    struct raw_site *site;
    struct file_use *uses[2];
    bool awaits_work; /* see idle.h */
};

/* Each line that starts a program has all of that program's sites once more. */
enum { MOST_HANDED_OVER = 20000 };

struct window {
    GPtrArray *sites; /* struct raw_site *, in the order in which they came */
    GHashTable *index;
    unsigned handed_over; /* how many of the sites have a hand-over */
    struct files *files;
    bool is_timed;   /* its events have told their times */
    bool is_sampled; /* they are samples, so that nothing is counted */
    double user_ns, samples;

    /* Of so many calls, with all that happened until the next window; or, without calls, a pause.
     */
    double calls, duration_ns;
    double unbooked_ns;         /* the part of that which was `before`'s */
    bool awaited;               /* the event loop was seen to run between its calls */
    double most_events;         /* of the calling thread; 0 for no limit */
    double events;              /* likewise */
    GPtrArray *steps;           /* struct step *: the call's own in order, if this is set */
    const struct stack *marker; /* from where the worker announced the calls */
};

struct window *window_new(double calls);
/* Accepts NULL. */
void window_free(void *window);
bool window_overflowed(const struct window *window);

/* The site that is like `key`, or NULL. */
struct raw_site *window_find(const struct window *window, const struct raw_site *key);
/* Adds a copy of it. Past the limit on hand-overs, it may find one without instead. */
struct raw_site *window_add(struct window *window, const struct raw_site *key);

/* How many of its system calls had a stack or paths that the kernel refused. */
double raw_site_unreadable(const struct raw_site *site);

#endif
