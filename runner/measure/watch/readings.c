/* What can be read off a watcher without asking its worker. */
#include "measure/watch/watcher.h"

#include <math.h>

struct stopwatch stopwatch_start(const struct watcher *watcher)
{
    return (struct stopwatch){clock_now_ns() - watcher->paused_ns,
                              observer_waited_ns(observer_of(watcher)) + thread_own_waited_ns(),
                              thread_process_ran_ns(watcher->worker->channel->pid) +
                                  clock_read_ns(CLOCK_THREAD_CPUTIME_ID)};
}

double stopwatch_ns(const struct watcher *watcher, struct stopwatch started)
{
    struct stopwatch now = stopwatch_start(watcher);
    double wall_ns = now.now_ns - started.now_ns;
    /* Threads that wait side by side are taken off twice, but CPU time can't be waiting. */
    return fmax(wall_ns - (now.waited_ns - started.waited_ns),
                fmin(now.ran_ns - started.ran_ns, wall_ns));
}

unsigned watcher_threads(const struct watcher *watcher)
{
    return observer_threads(observer_of(watcher));
}

bool watcher_has_background(const struct watcher *watcher)
{
    return watcher->has_event_loop || observer_threads(observer_of(watcher)) > 1;
}

bool watcher_gave_up_on_loop(const struct watcher *watcher)
{
    return watcher->times_loop_unfinished >= MOST_TIMES_UNFINISHED;
}

bool watcher_gave_up_on_threads(const struct watcher *watcher)
{
    return watcher->times_unfinished >= MOST_TIMES_UNFINISHED;
}

bool watcher_is_quiet(const struct watcher *watcher)
{
    return observer_is_quiet(observer_of(watcher), watcher->caller.thread);
}
