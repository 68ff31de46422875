#include "count/ledger.h"

#include "base/clock.h"
#include "count/recognition.h"

#include <string.h>

#define BURST_NS (10 * NS_PER_MS)

struct thread {
    bool is_runtimes;
    struct booking *entered;
    struct booking *interrupted; /* by a handler, before its result */
    struct step *step;
    /* A bit for each signal whose handler may still run, the latest lowest: set for a timer's. */
    uint64_t timers;
    bool had_signal;
};

static guint hash_booking(const void *key)
{
    const struct booking *booking = key;
    return 31 * (31 * (guint)booking->thread + g_direct_hash(booking->name)) +
           g_direct_hash(booking->stack);
}

static gboolean same_booking(const void *a, const void *b)
{
    const struct booking *x = a, *y = b;
    return x->thread == y->thread && x->origin == y->origin && x->name == y->name &&
           x->stack == y->stack && x->from_timer == y->from_timer &&
           x->is_for_either == y->is_for_either;
}

static void booking_free(void *data)
{
    struct booking *booking = data;
    tally_clear(&booking->errors);
    g_ptr_array_unref(booking->paths);
    g_free(booking);
}

struct window *window_new(double calls)
{
    struct window *window = g_new(struct window, 1);
    *window = (struct window){.calls = calls,
                              .bookings = g_ptr_array_new_with_free_func(booking_free),
                              .index = g_hash_table_new(hash_booking, same_booking)};
    return window;
}

void window_free(void *data)
{
    struct window *window = data;
    if (!window)
        return;
    g_hash_table_unref(window->index);
    g_ptr_array_unref(window->bookings);
    g_clear_pointer(&window->steps, g_ptr_array_unref);
    g_free(window);
}

bool window_overflowed(const struct window *window)
{
    return window->most_events > 0 && window->events >= window->most_events;
}

void ledger_init(struct ledger *ledger, pid_t process, pid_t thread, struct runtime_code code,
                 struct lookups lookups)
{
    *ledger = (struct ledger){.process = process,
                              .thread = thread,
                              .code = code,
                              .lookups = lookups,
                              .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void ledger_clear(struct ledger *ledger)
{
    g_hash_table_unref(ledger->threads);
}

static struct thread *thread_of(struct ledger *ledger, pid_t id)
{
    struct thread *thread = g_hash_table_lookup(ledger->threads, GINT_TO_POINTER(id));
    if (!thread) {
        thread = g_new0(struct thread, 1);
        g_hash_table_insert(ledger->threads, GINT_TO_POINTER(id), thread);
    }
    return thread;
}

void ledger_give_to_runtime(struct ledger *ledger, pid_t thread)
{
    thread_of(ledger, thread)->is_runtimes = thread != ledger->thread;
}

void ledger_turn_to(struct ledger *ledger, struct window *window)
{
    ledger->window = window;
    ledger->armed_timer = false;
    ledger->markers = (struct markers){.has_before = ledger->has_before};
    ledger->employer = ledger->has_before ? FOR_EITHER : FOR_CALL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, ledger->threads);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct thread *thread = value;
        thread->entered = thread->interrupted = NULL;
        thread->step = NULL;
    }
}

void ledger_employ(struct ledger *ledger, enum employer employer, double now_ns)
{
    if (ledger->employer == FOR_BEFORE)
        ledger->window->unbooked_ns += now_ns - ledger->employed_ns;
    ledger->employer = employer;
    ledger->employed_ns = now_ns;
}

static const struct stack *stack_of(const struct ledger *ledger, const struct event *entry)
{
    return ledger->lookups.stack ? ledger->lookups.stack(ledger->lookups.data, entry) : NULL;
}

static void recognize(const struct ledger *ledger, const struct thread *thread,
                      const struct event *entry, struct booking *booking)
{
    const struct runtime_code *code = &ledger->code;
    booking->is_runtimes = thread->is_runtimes || booking->from_timer;
    if (booking->from_timer || booking->origin == OTHER_PROCESS)
        return;
    /* The first frame alone is only the C library's. */
    if (!booking->stack || booking->stack->depth <= booking->stack->is_cut) {
        booking->is_doubtful = !thread->is_runtimes &&
                               (code->collector || (code->scheduler && ledger->has_other_threads) ||
                                (code->event_loop && booking->origin == AFTER_CALLS));
        return;
    }
    enum code_owner owner = owner_of_code(code, entry, booking->stack, thread->is_runtimes);
    bool awaits = owner == EVENT_LOOPS_CODE && booking->origin == IN_CALLS;
    ledger->window->awaited |= awaits;
    booking->is_runtimes = owner != CALLS_CODE && !awaits;
}

static struct booking *add_event(struct ledger *ledger, const struct thread *thread,
                                 const struct booking *like, const struct event *entry)
{
    double at_ns = entry->at_ns;
    struct window *window = ledger->window;
    struct booking *booking = g_hash_table_lookup(window->index, like);
    if (!booking) {
        booking = g_memdup2(like, sizeof *like);
        booking->paths = g_ptr_array_new_with_free_func(g_free);
        recognize(ledger, thread, entry, booking);
        g_ptr_array_add(window->bookings, booking);
        g_hash_table_add(window->index, booking);
    }
    booking->events++;
    window->events += booking->origin == IN_CALLS;
    if (booking->burst == 0 || at_ns - booking->burst_ns > BURST_NS) {
        booking->burst_ns = at_ns;
        booking->burst = 0;
    }
    booking->burst++;
    booking->longest_burst = MAX(booking->longest_burst, booking->burst);
    booking->last_ns = at_ns;
    return booking;
}

static void add_details(struct ledger *ledger, struct thread *thread, const struct event *entry)
{
    struct booking *booking = thread->entered;
    bool is_step = ledger->window->steps && booking->origin == IN_CALLS && !booking->is_runtimes;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (ledger->lookups.paths && (is_step || booking->paths->len < MOST_PATHS))
        booking->has_unreadable_paths |= !ledger->lookups.paths(entry, paths);
    texts_add_new(booking->paths, paths, MOST_PATHS);
    guint place = 0;
    if (paths->len > 0 &&
        g_ptr_array_find_with_equal_func(booking->paths, paths->pdata[0], g_str_equal, &place))
        booking->path_events[place]++;
    if (is_step)
        thread->step = steps_record(ledger->window->steps, entry->name, paths);
}

/* Whether the event is of what makes the calls. Sets `stack` if it takes one to tell. */
static bool is_callers(struct ledger *ledger, const struct event *entry, const struct stack **stack)
{
    if (!ledger->roams || entry->process != ledger->process)
        return entry->thread == ledger->thread;
    *stack = stack_of(ledger, entry);
    enum goroutine goroutine = goroutine_of(*stack);
    if (goroutine == MAIN_GOROUTINE)
        ledger->thread = entry->thread;
    return goroutine != OTHER_GOROUTINE && entry->thread == ledger->thread;
}

static enum origin origin_of(const struct ledger *ledger, const struct event *entry,
                             bool is_calling)
{
    if (is_calling)
        return ledger->markers.phase == CALLING ? IN_CALLS : AFTER_CALLS;
    return entry->process == ledger->process ? OTHER_THREAD : OTHER_PROCESS;
}

static void book_entry(struct ledger *ledger, struct thread *thread, const struct event *entry)
{
    bool in_timers_handler = thread->timers & 1;
    bool ends_handler = g_str_has_suffix(entry->name, "sigreturn");
    thread->timers >>= ends_handler;
    if (thread->entered)
        thread->interrupted = thread->entered;
    thread->entered = NULL;
    thread->step = NULL;
    if (!ledger->window)
        return;
    const struct stack *stack = NULL;
    bool is_calling = is_callers(ledger, entry, &stack);
    bool had_begun = ledger->markers.phase != BEFORE_BEGIN;
    if (is_calling && markers_follow(&ledger->markers, entry)) {
        if (!had_begun)
            ledger->window->marker = stack_of(ledger, entry);
        return;
    }
    if (is_calling ? ledger->markers.phase == PREPARING : ledger->employer == FOR_BEFORE)
        return;
    struct booking like = {entry->thread, origin_of(ledger, entry, is_calling), entry->name,
                           .stack = NULL};
    like.is_for_either = like.origin != IN_CALLS && ledger->employer == FOR_EITHER;
    /* Between commands, the calling thread is the worker's, but for a signal's handler. */
    bool is_between = like.origin == AFTER_CALLS && ledger->markers.phase != FINISHING;
    if ((is_between && !thread->had_signal) || (ledger->only_calls && like.origin != IN_CALLS))
        return;
    like.stack = stack ? stack : stack_of(ledger, entry);
    bool in_handler = ends_handler || (like.stack && like.stack->in_handler);
    if (is_between && !in_handler)
        return;
    like.from_timer = in_handler && in_timers_handler;
    thread->entered = add_event(ledger, thread, &like, entry);
    ledger->armed_timer |=
        entry->arms_timer && like.origin == IN_CALLS && !thread->entered->is_runtimes;
    add_details(ledger, thread, entry);
}

static void book_result(struct thread *thread, const struct event *event)
{
    bool was_interrupted =
        !thread->entered && thread->interrupted && thread->interrupted->name == event->name;
    struct booking **waiting = was_interrupted ? &thread->interrupted : &thread->entered;
    struct booking *booking = g_steal_pointer(waiting);
    struct step *step = g_steal_pointer(&thread->step);
    if (booking && event->failure)
        tally_add(&booking->errors, event->failure, 1);
    if (step)
        step->result = event->failure
                           ? g_strdup(event->failure)
                           : g_strdup_printf(event->result > INT32_MAX ? "%#llx" : "%lld",
                                             (long long)event->result);
}

void ledger_book(struct ledger *ledger, const struct event *event)
{
    struct thread *thread = thread_of(ledger, event->thread);
    ledger->has_other_threads |=
        event->thread != ledger->thread && event->process == ledger->process;
    if (event->kind == EVENT_ENTRY) {
        book_entry(ledger, thread, event);
    } else if (event->kind == EVENT_RESULT) {
        book_result(thread, event);
    } else if (event->kind == EVENT_SIGNAL) {
        thread->timers = thread->timers << 1 | (event->from_timer && !ledger->armed_timer);
        thread->had_signal = true;
    } else if (event->kind == EVENT_END) {
        g_hash_table_remove(ledger->threads, GINT_TO_POINTER(event->thread));
    }
}
