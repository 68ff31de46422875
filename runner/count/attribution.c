#include "count/attribution.h"

#include "count/recognition.h"

#include <math.h>

/* A tick that came this often from one thread alone is that thread's, and not a pool's. */
enum { TICKS_TO_KNOW_THREAD = 4 };

/* A site that is reached without any call. */
struct tick {
    const char *name;
    const void *place;
    pid_t thread; /* 0 for any */
    double events, longest_burst;
    GPtrArray *paths; /* char * */
};

static void tick_free(void *data)
{
    struct tick *tick = data;
    g_ptr_array_unref(tick->paths);
    g_free(tick);
}

/* Only the C library's caller, since the frames beyond it change as an interpreter warms up. Go has
 * no C library, and its frames stay. */
static const void *place_of(const struct booking *booking)
{
    const struct stack *stack = booking->stack;
    const struct frame *caller = stack && !stack->on_goroutine ? caller_of_library(stack) : NULL;
    return caller ? (const void *)caller : stack;
}

static guint hash_tick(const void *key)
{
    const struct tick *tick = key;
    return 31 * g_direct_hash(tick->name) + g_direct_hash(tick->place);
}

static gboolean same_tick(const void *a, const void *b)
{
    const struct tick *x = a, *y = b;
    return x->name == y->name && x->place == y->place;
}

static GHashTable *ticks_of(const struct window *idle)
{
    GHashTable *ticks = g_hash_table_new_full(hash_tick, same_tick, tick_free, NULL);
    for (guint i = 0; i < idle->bookings->len; i++) {
        const struct booking *booking = idle->bookings->pdata[i];
        if (booking->is_runtimes)
            continue;
        struct tick like = {booking->name, place_of(booking), booking->thread, 0, 0, NULL};
        struct tick *tick = g_hash_table_lookup(ticks, &like);
        if (!tick) {
            like.paths = g_ptr_array_new_with_free_func(g_free);
            g_hash_table_add(ticks, tick = g_memdup2(&like, sizeof like));
        }
        texts_add_new(tick->paths, booking->paths, MOST_PATHS);
        if (tick->thread != booking->thread || (booking->stack && booking->stack->on_goroutine))
            tick->thread = 0;
        tick->events += booking->events;
        tick->longest_burst += booking->longest_burst;
    }
    return ticks;
}

static bool may_be_tick(const struct booking *booking, const struct window *window,
                        const struct tick *tick)
{
    /* Only a signal or an event loop can break in on the calls. */
    bool breaks_in = window->awaited || (booking->stack && booking->stack->in_handler);
    bool is_pinned = tick->thread && tick->events >= TICKS_TO_KNOW_THREAD;
    return booking->name == tick->name && place_of(booking) == tick->place &&
           (booking->origin != IN_CALLS || breaks_in) &&
           (!is_pinned || booking->thread == tick->thread);
}

/* A window's events at a tick's site. */
struct share {
    double events, expected, most;
};

static struct share share_of(const struct window *window, const struct tick *tick, double idle_ns)
{
    double booked_ns = window->duration_ns - window->unbooked_ns;
    struct share share = {.expected = tick->events * booked_ns / idle_ns};
    share.most = 2 * (share.expected + tick->longest_burst);
    for (guint i = 0; i < window->bookings->len; i++) {
        const struct booking *booking = window->bookings->pdata[i];
        share.events += may_be_tick(booking, window, tick) ? booking->caused : 0;
    }
    return share;
}

/* An interpreter writes to every file from one site. A tick that keeps to its files doesn't explain
 * what is done to others. */
static double on_other_files(const struct booking *booking, const struct tick *tick)
{
    guint known = tick->paths->len;
    if (known == 0 || known == MOST_PATHS || tick->events < 2 * known)
        return 0;
    double events = 0;
    for (guint i = 0; i < booking->paths->len; i++)
        if (!g_ptr_array_find_with_equal_func(tick->paths, booking->paths->pdata[i], g_str_equal,
                                              NULL))
            events += booking->path_events[i];
    return events;
}

static void keep_only(struct window *window, const struct tick *tick, double caused)
{
    for (guint i = 0; i < window->bookings->len; i++) {
        struct booking *booking = window->bookings->pdata[i];
        if (may_be_tick(booking, window, tick)) {
            booking->caused = fmin(booking->caused, fmax(caused, on_other_files(booking, tick)));
            caused -= booking->caused;
        }
    }
}

/* The call may share a site with a tick. It does if there are more events than ticks explain. */
static void take_off(const struct tick *tick, double idle_ns, struct window *const *windows,
                     size_t count)
{
    g_autofree struct share *shares = g_new(struct share, count);
    double calls = 0, events = 0, expected = 0;
    for (size_t i = 0; i < count; i++) {
        shares[i] = share_of(windows[i], tick, idle_ns);
        calls += windows[i]->calls;
        events += windows[i]->calls ? shares[i].events : 0;
        expected += windows[i]->calls ? shares[i].expected : 0;
    }
    bool is_shared = events > 2 * (expected + tick->longest_burst);
    double whole = is_shared ? floor(events / calls) : 0;
    for (size_t i = 0; i < count; i++) {
        struct share share = shares[i];
        double sure = whole * windows[i]->calls;
        bool has_more = windows[i]->calls && !whole ? is_shared : share.events - sure > share.most;
        keep_only(windows[i], tick,
                  has_more ? fmax(round(share.events - share.expected), 0) : sure);
    }
}

/* What the worker does between its markers comes once in each window. It is told by name, since an
 * interpreter's stack changes as it warms up. */
static void take_off_workers(struct window *window, const struct window *no_calls,
                             enum origin origin)
{
    struct tally workers = {0};
    for (guint i = 0; i < no_calls->bookings->len; i++) {
        const struct booking *booking = no_calls->bookings->pdata[i];
        if (booking->origin == origin && !booking->is_runtimes)
            tally_add(&workers, booking->name, booking->events);
    }
    for (guint i = 0; workers.count > 0 && i < window->bookings->len; i++) {
        struct booking *booking = window->bookings->pdata[i];
        double taken = booking->origin == origin
                           ? fmin(booking->caused, tally_get(&workers, booking->name))
                           : 0;
        booking->caused -= taken;
        tally_add(&workers, booking->name, -taken);
    }
    tally_clear(&workers);
}

static bool is_runtimes_within_calls(const struct booking *booking)
{
    return booking->is_runtimes && booking->origin == IN_CALLS && !booking->from_timer;
}

static struct tally runtimes_within_calls(const struct window *window)
{
    struct tally events = {0};
    for (guint i = 0; i < window->bookings->len; i++) {
        const struct booking *booking = window->bookings->pdata[i];
        if (is_runtimes_within_calls(booking))
            tally_add(&events, booking->name, booking->events);
    }
    return events;
}

/* What the runtime does within every single call, as when that yields, the call asks of it. For
 * each name, the windows that had so many; `with_calls` is how many could have. */
static struct tally windows_with_one_for_each_call(struct window *const *windows, size_t count,
                                                   double *with_calls)
{
    struct tally found = {0};
    for (size_t i = 0; i < count; i++) {
        if (windows[i]->calls == 0)
            continue;
        ++*with_calls;
        struct tally events = runtimes_within_calls(windows[i]);
        for (size_t k = 0; k < events.count; k++)
            tally_add(&found, events.entries[k].name,
                      events.entries[k].amount >= windows[i]->calls);
        tally_clear(&events);
    }
    return found;
}

void attribute(struct window *const *windows, size_t count, const struct controls *controls)
{
    double with_calls = 0;
    struct tally asked = windows_with_one_for_each_call(windows, count, &with_calls);
    for (size_t i = 0; i < count; i++) {
        for (guint k = 0; k < windows[i]->bookings->len; k++) {
            struct booking *booking = windows[i]->bookings->pdata[k];
            bool is_asked = is_runtimes_within_calls(booking) && with_calls > 1 &&
                            tally_get(&asked, booking->name) == with_calls;
            booking->caused = booking->is_runtimes && !is_asked ? 0 : booking->events;
        }
        for (enum origin origin = IN_CALLS; controls->no_calls && origin <= AFTER_CALLS; origin++)
            take_off_workers(windows[i], controls->no_calls, origin);
    }
    tally_clear(&asked);
    if (!controls->idle)
        return;
    g_autoptr(GHashTable) ticks = ticks_of(controls->idle);
    GHashTableIter each;
    g_hash_table_iter_init(&each, ticks);
    for (gpointer tick; g_hash_table_iter_next(&each, &tick, NULL);)
        take_off(tick, controls->idle->duration_ns, windows, count);
}

/* By name, since a tick that meets a contended lock now and then has sites that one pause lacks. */
bool ticked_before(const struct window *idle, const struct window *before_calls)
{
    struct tally unexplained = {0};
    for (guint i = 0; i < idle->bookings->len; i++) {
        const struct booking *booking = idle->bookings->pdata[i];
        tally_add(&unexplained, booking->name, booking->caused);
    }
    for (guint i = 0; before_calls && i < before_calls->bookings->len; i++) {
        const struct booking *booking = before_calls->bookings->pdata[i];
        if (booking->caused > 0)
            tally_add(&unexplained, booking->name, -2 * (booking->caused + booking->longest_burst));
    }
    bool explained = true;
    for (size_t i = 0; i < unexplained.count; i++)
        explained &= unexplained.entries[i].amount <= 0;
    tally_clear(&unexplained);
    return explained;
}

double window_last_elsewhere_ns(const struct window *window)
{
    double last_ns = 0;
    for (guint i = 0; i < window->bookings->len; i++) {
        const struct booking *booking = window->bookings->pdata[i];
        if (booking->origin != IN_CALLS && booking->caused > 0)
            last_ns = fmax(last_ns, booking->last_ns);
    }
    return last_ns;
}

enum whose whose_of(const struct booking *booking)
{
    return booking->origin == IN_CALLS ? WHOSE_OWN : WHOSE_ELSEWHERE;
}
