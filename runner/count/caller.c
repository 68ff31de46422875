#include "count/caller.h"

#include "count/recognition.h"

struct thread {
    bool is_runtimes;
    /* A bit for each signal whose handler may still run, the latest lowest: set for a timer's. */
    uint64_t timers;
    bool had_signal;
};

void caller_init(struct caller *caller, pid_t process, pid_t thread, struct runtime_code code)
{
    *caller = (struct caller){.process = process,
                              .thread = thread,
                              .code = code,
                              .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void caller_clear(struct caller *caller)
{
    g_hash_table_unref(caller->threads);
}

static struct thread *thread_of(struct caller *caller, pid_t id)
{
    struct thread *thread = g_hash_table_lookup(caller->threads, GINT_TO_POINTER(id));
    if (!thread) {
        thread = g_new0(struct thread, 1);
        g_hash_table_insert(caller->threads, GINT_TO_POINTER(id), thread);
    }
    return thread;
}

void caller_give_to_runtime(struct caller *caller, pid_t thread)
{
    thread_of(caller, thread)->is_runtimes = thread != caller->thread;
}

void caller_begin_window(struct caller *caller)
{
    caller->armed_timer = false;
    caller->markers = (struct markers){.has_before = caller->has_before};
    caller->working_for = caller->has_before ? FOR_EITHER : FOR_CALL;
}

void caller_work_for(struct caller *caller, struct window *window, enum working_for whom,
                     double now_ns)
{
    if (caller->working_for == FOR_BEFORE)
        window->unbooked_ns += now_ns - caller->working_since_ns;
    caller->working_for = whom;
    caller->working_since_ns = now_ns;
}

static void recognize(const struct caller *caller, const struct thread *thread,
                      const struct event *entry, struct window *window, struct raw_site *site)
{
    const struct runtime_code *code = &caller->code;
    site->is_runtimes = thread->is_runtimes || site->from_timer;
    if (site->from_timer || site->origin == OTHER_PROCESS)
        return;
    /* The first frame alone is only the C library's. */
    if (!site->stack || site->stack->depth <= site->stack->is_cut) {
        site->is_doubtful = !thread->is_runtimes &&
                            (code->collector || (code->scheduler && caller->has_other_threads) ||
                             (code->event_loop && site->origin == AFTER_CALLS));
        return;
    }
    enum code_owner owner = owner_in_call(code, entry, site->stack, thread->is_runtimes);
    bool awaits = owner == OWNER_EVENT_LOOP && site->origin == IN_CALLS;
    window->awaited |= awaits;
    site->is_runtimes = owner != OWNER_PROGRAM && !awaits;
}

/* Sets `stack` if it takes one to tell. */
static bool is_callers(struct caller *caller, const struct lookups *lookups,
                       const struct event *entry, const struct stack **stack)
{
    if (!caller->migrates || entry->process != caller->process)
        return entry->thread == caller->thread;
    *stack = look_up_stack(lookups, entry);
    enum goroutine goroutine = goroutine_of(*stack);
    if (goroutine == MAIN_GOROUTINE)
        caller->thread = entry->thread;
    return goroutine != OTHER_GOROUTINE && entry->thread == caller->thread;
}

static enum origin origin_of(const struct caller *caller, const struct event *entry,
                             bool is_calling)
{
    if (is_calling)
        return caller->markers.phase == CALLING ? IN_CALLS : AFTER_CALLS;
    return entry->process == caller->process ? OTHER_THREAD : OTHER_PROCESS;
}

static struct raw_site *site_of(struct caller *caller, struct thread *thread, struct window *window,
                                const struct lookups *lookups, const struct event *entry)
{
    bool in_timers_handler = thread->timers & 1;
    bool ends_handler = g_str_has_suffix(entry->name, "sigreturn");
    thread->timers >>= ends_handler;
    if (!window)
        return NULL;
    const struct stack *stack = NULL;
    bool is_calling = is_callers(caller, lookups, entry, &stack);
    bool had_begun = caller->markers.phase != BEFORE_BEGIN;
    if (is_calling && markers_follow(&caller->markers, entry)) {
        if (!had_begun)
            window->marker = look_up_stack(lookups, entry);
        return NULL;
    }
    if (is_calling ? caller->markers.phase == PREPARING : caller->working_for == FOR_BEFORE)
        return NULL;
    struct raw_site key = {.name = entry->name,
                           .thread = entry->thread,
                           .origin = origin_of(caller, entry, is_calling)};
    key.is_for_either = key.origin != IN_CALLS && caller->working_for == FOR_EITHER;
    /* Between commands, the calling thread is the worker's, but for a signal's handler. */
    bool is_between = key.origin == AFTER_CALLS && caller->markers.phase != FINISHING;
    if ((is_between && !thread->had_signal) || (caller->only_calls && key.origin != IN_CALLS))
        return NULL;
    key.stack = stack ? stack : look_up_stack(lookups, entry);
    bool in_handler = ends_handler || (key.stack && key.stack->in_handler);
    if (is_between && !in_handler)
        return NULL;
    key.handovers = look_up_handovers(lookups, entry, key.stack);
    key.from_timer = in_handler && in_timers_handler;
    struct raw_site *site = window_find(window, &key);
    if (!site)
        recognize(caller, thread, entry, window, site = window_add(window, &key));
    caller->armed_timer |= entry->arms_timer && site->origin == IN_CALLS && !site->is_runtimes;
    return site;
}

struct raw_site *caller_follow(struct caller *caller, struct window *window,
                               const struct lookups *lookups, const struct event *event)
{
    struct thread *thread = thread_of(caller, event->thread);
    caller->has_other_threads |=
        event->thread != caller->thread && event->process == caller->process;
    if (event->kind == EVENT_SIGNAL) {
        thread->timers = thread->timers << 1 | (event->from_timer && !caller->armed_timer);
        thread->had_signal = true;
    } else if (event->kind == EVENT_END) {
        g_hash_table_remove(caller->threads, GINT_TO_POINTER(event->thread));
    }
    return event->kind == EVENT_ENTRY ? site_of(caller, thread, window, lookups, event) : NULL;
}
