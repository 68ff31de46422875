#include "measure/watch/handover.h"

/* In a window of so few calls, each marker waits out a nap too. A thread that wakes in it shows
 * that sleep is no sign of being done. */
enum { MOST_CALLS_WITH_NAPS = 2 };

static enum working_for whom_in(const struct watcher *watcher, enum marker_phase phase)
{
    if (watcher_gave_up_on_threads(watcher))
        return FOR_EITHER;
    return phase == CALLING ? FOR_CALL : phase == PREPARING ? FOR_BEFORE : FOR_EITHER;
}

static bool keeps_holding(void *data)
{
    struct watcher *watcher = data;
    struct hold *hold = &watcher->hold;
    struct caller *caller = &watcher->caller;
    struct window *window = watcher->ledger.window;
    if (!watcher_is_quiet(watcher)) {
        if (!hold->has_started)
            hold->started = stopwatch_start(watcher);
        hold->has_started = true;
        if (stopwatch_ns(watcher, hold->started) < FOLLOW_NS)
            return true;
        watcher->times_unfinished = MOST_TIMES_UNFINISHED;
    } else if (window->calls <= MOST_CALLS_WITH_NAPS) {
        if (hold->nap_ends_ns == 0)
            hold->nap_ends_ns = clock_now_ns() + NAP_NS;
        caller_work_for(caller, window, FOR_EITHER, clock_now_ns());
        if (clock_now_ns() < hold->nap_ends_ns)
            return true;
    }
    *hold = (struct hold){0};
    caller_work_for(caller, window, whom_in(watcher, caller->markers.phase), clock_now_ns());
    return false;
}

void handover_follow(struct watcher *watcher, const struct event *event, enum marker_phase was)
{
    struct caller *caller = &watcher->caller;
    struct window *window = watcher->ledger.window;
    struct observer *observer = watcher->worker->channel->observer;
    if (caller->markers.phase == was) {
        /* It takes a system call to wake a thread, and a marker's own result wakes none. */
        watcher->hold.is_due |= event->kind != EVENT_RESULT || event->thread != caller->thread;
        return;
    }
    bool holds = (was == PREPARING || was == CALLING) && !caller->only_calls && window->calls > 0 &&
                 observer_threads(observer) > 1 && !watcher_gave_up_on_threads(watcher) &&
                 (watcher->hold.is_due || window->calls <= MOST_CALLS_WITH_NAPS);
    if (holds)
        observer_hold(observer, event->thread, keeps_holding);
    else
        caller_work_for(caller, window, whom_in(watcher, caller->markers.phase), clock_now_ns());
}
