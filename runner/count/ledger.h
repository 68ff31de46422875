/* A worker's events, booked by window, thread, system call and site. */
#ifndef CALLCOST_COUNT_LEDGER_H
#define CALLCOST_COUNT_LEDGER_H

#include "catalog/runtime_code.h"
#include "count/markers.h"
#include "report/report.h"
#include "stack/frame.h"

enum { MOST_PATHS = 8 };

enum origin {
    IN_CALLS,    /* on the calling thread, during the calls */
    AFTER_CALLS, /* on that thread, when its event loop runs */
    OTHER_THREAD,
    OTHER_PROCESS,
};

/* For whom all that runs outside the calls is working. */
enum employer { FOR_CALL, FOR_BEFORE, FOR_EITHER };

/* One thread's system calls of one name from one site, in one window. */
struct booking {
    pid_t thread;
    enum origin origin;
    const char *name;
    const struct stack *stack; /* NULL without stacks */
    bool from_timer;           /* in the handler of a timer's signal */
    bool is_for_either;        /* the call or its `before` */

    bool is_runtimes;
    bool is_doubtful; /* for want of a stack, it may be */
    double events;
    double caused; /* how many of them are the call's: see attribution.h */
    struct tally errors;
    GPtrArray *paths;               /* char *: the first MOST_PATHS different ones */
    double path_events[MOST_PATHS]; /* at least so many were for each of them */
    bool has_unreadable_paths;
    double last_ns;
    double burst_ns, burst, longest_burst; /* events in quick succession */
};

/* So many calls, with all that happened until the next window; or, without calls, a pause. */
struct window {
    double calls, duration_ns;
    double unbooked_ns; /* the part of that which was `before`'s */
    bool awaited;       /* the event loop was seen to run between its calls */
    double most_events; /* of the calling thread; 0 for no limit */
    double events;      /* likewise */
    GPtrArray *bookings;
    GHashTable *index;
    GPtrArray *steps;           /* struct step *: the call's own in order, if this is set */
    const struct stack *marker; /* from where the worker announced the calls */
};

/* What the ledger may ask of a thread while it is stopped. Either may be NULL. */
struct lookups {
    const struct stack *(*stack)(void *data, const struct event *entry);
    bool (*paths)(const struct event *entry, GPtrArray *paths);
    void *data;
};

struct ledger {
    pid_t process, thread; /* that makes the calls */
    bool roams; /* Go's main goroutine makes them, and `thread` is where that was last seen */
    struct runtime_code code;
    struct lookups lookups;
    bool only_calls; /* book nothing but IN_CALLS */
    bool has_before;

    struct window *window;
    struct markers markers;
    enum employer employer;
    double employed_ns; /* since when */
    GHashTable *threads;
    bool has_other_threads;
    bool armed_timer; /* a call of this window did, so a timer's signal is its own */
};

void ledger_init(struct ledger *ledger, pid_t process, pid_t thread, struct runtime_code code,
                 struct lookups lookups);
void ledger_clear(struct ledger *ledger);
void ledger_give_to_runtime(struct ledger *ledger, pid_t thread);

/* Books into this window from now on; with NULL, nowhere. */
void ledger_turn_to(struct ledger *ledger, struct window *window);
/* What others do for `before` is not booked. Without one, they always work for the call. */
void ledger_employ(struct ledger *ledger, enum employer employer, double now_ns);
void ledger_book(struct ledger *ledger, const struct event *event);

struct window *window_new(double calls);
/* Accepts NULL. */
void window_free(void *window);
bool window_overflowed(const struct window *window);

#endif
