#include "measure/watch/watch.h"

#include "base/clock.h"
#include "count/rates.h"
#include "measure/watch/pending.h"
#include "measure/watch/timed.h"

#include <math.h>

enum {
    MOST_WARMING_CALLS = 1 << 16,
    FIRST_WINDOW_CALLS = 8,
    SURPRISING_EVENTS = 10000, /* in one window, beyond what those before it promised */
    MOST_FINAL_PAUSES = 3,
};

#define WARMING_NS (5 * NS_PER_MS)
/* A thread that a window leaves behind has yet to be traced to its end, among all the others. That
 * is charged to the budget now, or calls that pile threads up would seem cheap until it is too
 * late.
 */
#define LEFT_THREAD_NS (10 * NS_PER_MS)

/* So that a cache which takes thousands of calls to fill is full, as when it is timed. */
static bool warm(struct watcher *watcher)
{
    bool done = true;
    double took_ns = watcher->job->effort.is_bare_loop ? INFINITY : 0;
    for (unsigned calls = 1; done && calls <= MOST_WARMING_CALLS && took_ns < WARMING_NS;
         calls *= 4) {
        struct window *window = window_new(calls);
        struct stopwatch started = stopwatch_start(watcher);
        done = watcher_call(watcher, window, true);
        took_ns = stopwatch_ns(watcher, started);
        window_free(window);
    }
    return done;
}

/* Pauses until nothing more comes of the calls. */
static bool await_late_work(struct watcher *watcher, struct watch *watch)
{
    bool done = true;
    bool saw_work = true;
    g_ptr_array_set_size(watcher->pauses, 0);
    for (int pauses = 0; done && saw_work && pauses < MOST_FINAL_PAUSES; pauses++)
        done = watcher_pause(watcher, watcher->pause_ns, &saw_work);
    if (saw_work)
        watch->unfinished =
            "other threads were still at the calls' work seconds after the last call";
    return done;
}

static void take_pauses(struct watcher *watcher, struct watch *watch)
{
    while (watcher->pauses->len > 0)
        g_ptr_array_add(watch->windows, g_ptr_array_steal_index(watcher->pauses, 0));
}

static double events_of(const struct watch *watch)
{
    double events = 0;
    for (guint i = 0; i < watch->windows->len; i++)
        events += ((const struct window *)watch->windows->pdata[i])->events;
    return events;
}

/* Of that name, or with NULL of any. */
static double own_events(const struct watch *watch, const char *name)
{
    double own = 0;
    for (guint i = 0; i < watch->windows->len; i++)
        own += window_own(watch->windows->pdata[i], name);
    return own;
}

/* Unless `overflow` is NULL, stops at a window that is far busier than those before it, and gives
 * it there: tracing all of it could take minutes. */
static bool watch_windows(struct watcher *watcher, const struct watch_effort *effort,
                          double first_calls, struct watch *watch, struct window **overflow)
{
    double spent_ns = 0;
    watcher->window_budget_ns = INFINITY; /* there is no answer without a first one */
    for (double next = first_calls, calls = 0; next > 0;) {
        struct window *window = window_new(next);
        if (overflow && calls > 0 && next > 1)
            window->most_events = SURPRISING_EVENTS + 2 * next * events_of(watch) / calls;
        window->steps = watcher->ledger.lookups.paths && next == 1 ? steps_new() : NULL;
        struct stopwatch started = stopwatch_start(watcher);
        double threads_before = watcher_threads(watcher);
        bool done = watcher_call(watcher, window, false);
        if (done && watcher->is_swamped) {
            window_free(window);
            watch->was_cut_short = true;
            return true;
        }
        if (done && overflow && window_overflowed(window)) {
            *overflow = window;
            return true;
        }
        g_ptr_array_add(watch->windows, window);
        if (!done)
            return false;
        spent_ns += stopwatch_ns(watcher, started);
        watcher->window_budget_ns = fmax(LONGEST_WATCH_NS, 2 * spent_ns);
        take_pauses(watcher, watch);
        calls += next;
        attribute(WINDOWS(watch), &watcher->controls);
        g_autoptr(GArray) rates = rates_of(WINDOWS(watch), true);
        double owed_ns = fmax(watcher_threads(watcher) - threads_before, 0) * LEFT_THREAD_NS;
        next = effort_next_calls(effort, rates, calls, spent_ns + owed_ns);
        watch->was_cut_short = effort_was_cut_short(effort, rates, calls);
    }
    return true;
}

static bool watch_steady_state(struct watcher *watcher, const struct watch_effort *effort,
                               double first_calls, struct watch *watch)
{
    struct window *overflow = NULL;
    bool done = watch_windows(watcher, effort, first_calls, watch, &overflow);
    if (!overflow)
        return done;
    watch->changed = true;
    g_ptr_array_set_size(watch->windows, 0);
    /* What the calls so far left to other threads must not be booked to the next ones. */
    done = (!watcher->has_late_work || await_late_work(watcher, watch)) &&
           watch_windows(watcher, effort, 1, watch, NULL);
    /* A burst that didn't come again must not read as none. The rest of its window is incomplete.
     */
    overflow->calls = 0;
    for (guint i = 0; i < overflow->sites->len; i++) {
        struct raw_site *site = overflow->sites->pdata[i];
        if (site->origin != IN_CALLS || own_events(watch, site->name) > 0)
            site->count = 0;
    }
    g_ptr_array_add(watch->windows, overflow);
    return done;
}

/* A timer that is due within a pause is waited for. */
static bool await_timers(struct watcher *watcher, struct watch *watch)
{
    double timer_ns = 0;
    if (watcher->timers && !watcher_ask_for_timers(watcher, &timer_ns))
        return false;
    take_pauses(watcher, watch);
    bool is_due = (timer_ns > 0 && timer_ns <= watcher->pause_ns) ||
                  (watcher->timers && !timers_outlasted_pause(watcher->timers) &&
                   timers_are_running(watcher->timers));
    if (watcher->has_late_work || is_due) {
        if (!await_late_work(watcher, watch))
            return false;
        take_pauses(watcher, watch);
    }
    /* No built-in setup has a timer, so any is its runtime's. */
    watch->may_hold_slow_ticks = watcher->job->effort.diagnoses &&
                                 (timer_ns > watcher->pause_ns ||
                                  (watcher->timers && timers_outlasted_pause(watcher->timers)));
    if (watch->may_hold_slow_ticks && isinf(timer_ns))
        watch->unfinished = "a timer whose length can't be read, such as one for a handler of "
                            "SIGALRM, may do work for the calls; have the setup remove it";
    else if (watch->may_hold_slow_ticks)
        watch->unfinished = "a timer of more than a second is pending, and may do work for the "
                            "calls; have the setup stop it, or make it shorter";
    if (watcher->timers && pending_in_polled_ring(watcher->caller.process))
        watch->unfinished = "the kernel polls an io_uring, whose operations are not system calls";
    return true;
}

static bool must_restart(const struct watcher *watcher)
{
    return !watcher->controls.before_calls && watcher_doubts_ticks(watcher);
}

bool watch_call(struct watcher *watcher, const struct watch_plan *plan, struct watch *watch)
{
    *watch = (struct watch){.first_call = window_new(1),
                            .windows = g_ptr_array_new_with_free_func(window_free)};
    watch->first_call->steps = plan->lists_steps ? steps_new() : NULL;
    if (plan->pauses_first && !watcher_pause_before_calls(watcher))
        return false;
    if (!watcher_call(watcher, watch->first_call, false) || !warm(watcher) || must_restart(watcher))
        return false;
    /* After a pause, whatever time drives is due, and comes in the watch. */
    bool pauses = plan->effort->pause_ns > 0 &&
                  (plan->awaits_time ||
                   (watcher->job->effort.may_hand_over && watcher_has_background(watcher)));
    if ((pauses && !await_late_work(watcher, watch)) || must_restart(watcher))
        return false;
    double first_calls =
        pauses || watcher->job->effort.may_hand_over || plan->lists_steps ? 1 : FIRST_WINDOW_CALLS;
    if (!watch_steady_state(watcher, plan->effort, first_calls, watch))
        return false;
    if ((!watcher->is_swamped && !await_timers(watcher, watch)) || must_restart(watcher))
        return false;
    watch->may_hold_slow_ticks |= watcher->is_swamped; /* its timers were not looked for */
    if (watcher->is_swamped)
        watch->unfinished = "its threads made system calls faster than they could be traced";
    else if (watcher_doubts_ticks(watcher))
        watch->unfinished = "what the calls started keeps making system calls, as a long task or a "
                            "timer would; if it is a timer, have the setup start it";
    if (watcher_gave_up_on_loop(watcher))
        watch->unfinished =
            "the calls leave work in the event loop that is not done within seconds";
    attribute(WINDOWS(watch), &watcher->controls);
    return !pauses || watcher->is_swamped || find_timed(watcher, watch);
}

void watch_clear(struct watch *watch)
{
    window_free(watch->first_call);
    g_clear_pointer(&watch->windows, g_ptr_array_unref);
    tally_clear(&watch->timed);
}

GPtrArray *watch_later_steps(struct watcher *watcher, struct watch *watch)
{
    double per_call = own_events(watch, NULL) / windows_calls(WINDOWS(watch));
    struct window *first = watch->windows->pdata[0];
    if (first->steps && window_own(first, NULL) >= per_call)
        return g_steal_pointer(&first->steps);
    if (watcher->is_swamped)
        return NULL;

    watcher->caller.only_calls = true;
    GPtrArray *steps = NULL;
    struct stopwatch started = stopwatch_start(watcher);
    for (bool more = true; more;) {
        struct window *window = window_new(1);
        window->steps = steps_new();
        more = watcher_call(watcher, window, false) && !watcher->is_swamped &&
               window_own(window, NULL) < per_call &&
               stopwatch_ns(watcher, started) < 2 * WATCH_BUDGET_NS;
        steps = more || watcher->is_swamped ? NULL : g_steal_pointer(&window->steps);
        window_free(window);
    }
    return steps;
}
