/* The thread of a worker that makes the calls: which system calls belong in a window, and where
 * they stand to the calls. */
#ifndef CALLCOST_COUNT_CALLER_H
#define CALLCOST_COUNT_CALLER_H

#include "catalog/runtime_code.h"
#include "count/lookups.h"
#include "count/markers.h"
#include "count/window.h"

/* Of all that runs outside the calls. */
enum working_for { FOR_CALL, FOR_BEFORE, FOR_EITHER };

struct caller {
    pid_t process, thread;
    bool migrates; /* Go's main goroutine makes the calls, and `thread` is where that was last seen
                    */
    struct runtime_code code;
    bool only_calls; /* admit nothing but IN_CALLS */
    bool has_before;

    struct markers markers;
    enum working_for working_for;
    double working_since_ns;
    GHashTable *threads;
    bool has_other_threads;
    bool armed_timer; /* a call of this window did, so a timer's signal is its own */
};

void caller_init(struct caller *caller, pid_t process, pid_t thread, struct runtime_code code);
void caller_clear(struct caller *caller);
void caller_give_to_runtime(struct caller *caller, pid_t thread);
void caller_begin_window(struct caller *caller);

/* What others do for `before` is left out. Without one, they always work for the call. */
void caller_work_for(struct caller *caller, struct window *window, enum working_for whom,
                     double now_ns);

/* Takes every event, and returns the site of an entry that belongs in the window, which may be
 * NULL. */
struct raw_site *caller_follow(struct caller *caller, struct window *window,
                               const struct lookups *lookups, const struct event *event);

#endif
