#include "measure/watch/watcher.h"

#include "base/procfs.h"
#include "count/recognition.h"
#include "findings/finder.h"
#include "measure/askers.h"
#include "measure/code.h"
#include "measure/watch/handover.h"
#include "measure/watch/pending.h"
#include "stack/lines.h"
#include "trace/paths.h"

#include <math.h>

static const struct stack *stack_of(void *unwinder, const struct event *entry)
{
    return unwinder_stack(unwinder, entry->process, entry->thread);
}

void describe_in_probe(void *probe, const struct stack *stack, size_t depth, GArray *lines)
{
    enum { MOST_FRAMES = 32 };
    stack_describe(stack, MIN(depth, MOST_FRAMES), lines);
    probe_translate_lines(probe, lines);
}

/* Threads that wait with a short timeout, as for Python's lock, can time out faster than their
 * stops are served. The calls then hardly advance until the tracing ends. */
static void check_if_swamped(struct watcher *watcher)
{
    enum { EVENTS_PER_LOOK = 1024 };
    if (++watcher->events % EVENTS_PER_LOOK != 0 || !watcher->window_started ||
        stopwatch_ns(watcher, *watcher->window_started) < watcher->window_budget_ns)
        return;
    watcher->is_swamped = true;
    observer_listen(observer_of(watcher), NULL, watcher);
}

static bool is_calling(const struct caller *caller)
{
    return caller->markers.phase == CALLING || caller->markers.phase == PREPARING;
}

static bool on_event(void *data, const struct event *event)
{
    struct watcher *watcher = data;
    const struct caller *caller = &watcher->caller;
    if (watcher->unwinder)
        code_follow(watcher->unwinder, event);
    if (watcher->ledger.lookups.askers)
        askers_follow(watcher->ledger.lookups.askers, event);
    if (event->kind == EVENT_BIRTH || event->kind == EVENT_BREAKPOINT)
        return is_calling(caller);
    enum marker_phase was = caller->markers.phase;
    ledger_record(&watcher->ledger, event);
    if (watcher->finder)
        finder_see(watcher->finder, event, &watcher->ledger.returned);
    if (watcher->timers)
        timers_follow(watcher->timers, event);
    if (caller->has_before)
        handover_follow(watcher, event, was);
    check_if_swamped(watcher);
    if (is_calling(caller) && window_overflowed(watcher->ledger.window)) {
        observer_overlook(observer_of(watcher), caller->thread);
        return false;
    }
    return is_calling(caller);
}

/* Paths are wanted where sites are, and only those show a language's frames. */
static struct unwinder *unwinder_for(unsigned flags)
{
    if (!(flags & WATCH_STACKS))
        return NULL;
    return flags & WATCH_PATHS ? unwinder_new() : unwinder_new_native();
}

struct watcher *watcher_new(struct worker *worker, struct job *job, unsigned flags, double pause_ns)
{
    const struct runtime_code *code = &job->probe->program->runtime_code;
    struct watcher *watcher = g_new(struct watcher, 1);
    *watcher = (struct watcher){.worker = worker,
                                .job = job,
                                .unwinder = unwinder_for(flags),
                                .pause_ns = pause_ns,
                                .window_budget_ns = INFINITY,
                                .pauses = g_ptr_array_new_with_free_func(window_free)};
    struct lookups lookups = {.stack = watcher->unwinder ? stack_of : NULL,
                              .paths = flags & WATCH_PATHS ? event_read_paths : NULL,
                              .data = watcher->unwinder,
                              .handovers = askers_of};
    struct resolver resolver = {.describe = describe_in_probe, .data = (void *)job->probe};
    if (watcher->unwinder && flags & WATCH_PATHS)
        lookups.askers = askers_new(watcher->unwinder, resolver);
    caller_init(&watcher->caller, worker->channel->pid, worker->channel->thread, *code);
    ledger_init(&watcher->ledger, lookups, &watcher->caller);
    watcher->caller.only_calls = flags & WATCH_ONLY_CALLS;
    watcher->caller.has_before = job->probe->before != NULL;
    if (flags & WATCH_TIMERS) {
        g_autoptr(GArray) first_threads = procfs_ids(worker->channel->pid, "task");
        watcher->timers = timers_new(code, &watcher->ledger.lookups, first_threads);
    }
    if (flags & WATCH_SETUP)
        observer_listen(observer_of(watcher), on_event, watcher);
    if (code->first_threads) {
        g_autoptr(GArray) threads = observer_set_threads_aside(observer_of(watcher));
        for (guint i = 0; i < threads->len; i++)
            caller_give_to_runtime(&watcher->caller, g_array_index(threads, pid_t, i));
    }
    return watcher;
}

void watcher_free(struct watcher *watcher)
{
    if (!watcher)
        return;
    observer_listen(observer_of(watcher), NULL, NULL);
    askers_free(watcher->ledger.lookups.askers);
    ledger_clear(&watcher->ledger);
    caller_clear(&watcher->caller);
    timers_free(watcher->timers);
    unwinder_free(watcher->unwinder);
    window_free(watcher->controls.no_calls);
    window_free(watcher->controls.idle);
    window_free(watcher->controls.before_calls);
    g_ptr_array_unref(watcher->pauses);
    g_free(watcher);
}

static void open_window(struct watcher *watcher, struct window *window)
{
    ledger_turn_to(&watcher->ledger, window);
    window->duration_ns = -clock_now_ns();
}

/* Returns when the call last caused anything outside itself, or 0. The window may stay open. */
static double review(const struct watcher *watcher, struct window *window)
{
    double opened_ns = window->duration_ns;
    window->duration_ns += clock_now_ns();
    attribute(&window, 1, &watcher->controls);
    window->duration_ns = opened_ns;
    return window_last_elsewhere_ns(window);
}

static bool close_window(struct watcher *watcher, struct window *window)
{
    bool saw_work = review(watcher, window) > 0;
    window->duration_ns += clock_now_ns();
    ledger_turn_to(&watcher->ledger, NULL);
    return saw_work;
}

static bool idle(struct watcher *watcher, struct window *window, double ns, bool *saw_work)
{
    open_window(watcher, window);
    double began_ns = clock_now_ns();
    bool done = worker_idle(watcher->worker, watcher->job, ns);
    if (watcher->timers && ns >= watcher->pause_ns)
        timers_end_pause(watcher->timers, began_ns, watcher->pause_ns);
    *saw_work = close_window(watcher, window);
    watcher->paused_ns += window->duration_ns;
    return done;
}

/* The first time that anything happens outside the calls, little work is queued yet, and a pause
 * lets it end. What a second pause still has, the control, comes without the call. */
bool watcher_pause(struct watcher *watcher, double ns, bool *saw_work)
{
    struct window *pause = window_new(0);
    g_ptr_array_add(watcher->pauses, pause);
    if (!idle(watcher, pause, ns, saw_work))
        return false;
    if (*saw_work && !watcher->controls.idle) {
        struct window *control = window_new(0);
        bool done = idle(watcher, control, watcher->pause_ns, saw_work);
        watcher->controls.idle = control;
        watcher->is_controlled = true;
        watcher->has_late_work = true; /* a thread that ticks may well look for work too */
        attribute(&pause, 1, &watcher->controls);
        *saw_work = false;
        return done;
    }
    watcher->has_late_work |= *saw_work;
    return true;
}

bool watcher_pause_before_calls(struct watcher *watcher)
{
    bool saw_work = false;
    watcher->controls.before_calls = window_new(0);
    return idle(watcher, watcher->controls.before_calls, watcher->pause_ns, &saw_work);
}

bool watcher_ask_for_timers(struct watcher *watcher, double *ns)
{
    struct window *window = window_new(0);
    g_ptr_array_add(watcher->pauses, window);
    open_window(watcher, window);
    bool done = pending_timer_ns(watcher->worker, watcher->job, ns);
    watcher->has_late_work |= close_window(watcher, window);
    return done;
}

bool watcher_doubts_ticks(const struct watcher *watcher)
{
    return watcher->controls.idle &&
           !ticked_before(watcher->controls.idle, watcher->controls.before_calls);
}

/* Gives other threads and children their turn, until they all sleep. */
static void follow(struct watcher *watcher, struct window *window)
{
    if (watcher->caller.only_calls || observer_threads(observer_of(watcher)) == 1 ||
        watcher_gave_up_on_threads(watcher))
        return;
    struct stopwatch started = stopwatch_start(watcher);
    for (;;) {
        double last_ns = review(watcher, window);
        if ((last_ns > 0 && !watcher->is_controlled) ||
            (clock_now_ns() - last_ns > NAP_NS && watcher_is_quiet(watcher)))
            return;
        if (stopwatch_ns(watcher, started) > FOLLOW_NS)
            break;
        watcher->worker->channel->wait(watcher->worker->channel, NS_PER_MS);
    }
    watcher->times_unfinished++;
    watcher->has_late_work = true;
}

static bool make_calls(struct watcher *watcher, struct window *window, bool overlook)
{
    struct observer *observer = observer_of(watcher);
    double follow_ns = watcher->caller.only_calls || !watcher->caller.code.event_loop ? NAN
                       : watcher_gave_up_on_loop(watcher)                             ? 0
                                                                                      : FOLLOW_NS;
    struct counted counted;
    observer_overlook(observer, overlook ? watcher->caller.thread : 0);
    struct channel *channel = watcher->worker->channel;
    channel->extra_seconds = watcher->caller.has_before ? FOLLOW_NS / NS_PER_SECOND : 0; /* holds */
    struct stopwatch started = stopwatch_start(watcher);
    watcher->window_started = &started;
    bool done = worker_count(watcher->worker, watcher->job, window->calls, follow_ns, &counted);
    watcher->window_started = NULL;
    channel->extra_seconds = 0;
    observer_overlook(observer, 0);
    watcher->has_event_loop |= counted.has_event_loop;
    watcher->times_loop_unfinished += counted.unfinished;
    bool was_overlooked = overlook || window_overflowed(window) || watcher->is_swamped;
    if (was_overlooked && watcher->unwinder)
        unwinder_remap(watcher->unwinder, watcher->caller.process);
    if (!done || was_overlooked)
        return done;
    const struct markers *markers = &watcher->caller.markers;
    if (markers->phase != FINISHED)
        return worker_lose(watcher->worker, watcher->job,
                           "the observer missed the worker's markers, so it can't count");
    return !markers->has_before || markers->calls == window->calls ||
           worker_lose(watcher->worker, watcher->job,
                       "a call was skipped or didn't reach its end; does it or `before` jump out?");
}

bool watcher_call(struct watcher *watcher, struct window *window, bool overlook)
{
    g_ptr_array_set_size(watcher->pauses, 0);
    open_window(watcher, window);
    bool done = make_calls(watcher, window, overlook);
    if (done && !watcher->is_swamped)
        follow(watcher, window);
    bool saw_work = close_window(watcher, window) && !watcher->is_swamped;
    if (!done || !saw_work || watcher->is_controlled || !watcher_has_background(watcher))
        return done;
    watcher->is_controlled = true;
    return watcher_pause(watcher, watcher->pause_ns, &saw_work);
}

bool watcher_begin(struct watcher *watcher)
{
    enum { SETTLING_MS = 100 };
    struct channel *channel = watcher->worker->channel;
    observer_listen(channel->observer, on_event, watcher);
    if (watcher->unwinder)
        unwinder_remap(watcher->unwinder, channel->pid);
    /* Threads that sleep are woken to be traced, and enter their system calls again. */
    for (int ms = 0; ms < SETTLING_MS && !watcher->caller.only_calls && !watcher_is_quiet(watcher);
         ms++)
        channel->wait(channel, NS_PER_MS);
    bool done = true;
    /* A guest's code for its markers has a first time too. */
    for (int times = 0; times < 2 && done && !watcher->job->probe->program->is_native; times++) {
        struct window *window = window_new(0);
        g_clear_pointer(&watcher->controls.no_calls, window_free);
        open_window(watcher, window);
        done = make_calls(watcher, window, false);
        close_window(watcher, window);
        watcher->controls.no_calls = window;
    }
    return done;
}

bool watcher_rehearse(struct watcher *watcher)
{
    struct window *window = window_new(0);
    observer_listen(observer_of(watcher), on_event, watcher);
    open_window(watcher, window);
    watcher->caller.markers.has_before = false;
    bool done = worker_rehearse(watcher->worker, watcher->job);
    observer_listen(observer_of(watcher), NULL, NULL);
    close_window(watcher, window);
    for (guint i = 0; i < window->sites->len; i++) {
        const struct raw_site *site = window->sites->pdata[i];
        if (site->origin == IN_CALLS && site->stack && !site->is_runtimes)
            learn_runtimes_site(site->name, site->stack);
    }
    window_free(window);
    return done;
}
