#include "count/attribution.h"

#include "base/sysent.h"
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
    GHashTable *paths, *routes;
    double seen; /* the events from which those are known */
};

static void tick_free(void *data)
{
    struct tick *tick = data;
    g_hash_table_unref(tick->paths);
    g_hash_table_unref(tick->routes);
    g_free(tick);
}

/* Only the C library's caller, since the frames beyond it change as an interpreter warms up. Go has
 * no C library, and its frames stay. */
static const void *place_of(const struct raw_site *site)
{
    const struct stack *stack = site->stack;
    const struct frame *caller = stack && !stack->on_goroutine ? caller_of_library(stack) : NULL;
    return caller ? (const void *)caller : stack;
}

/* Which lines led there: a number for the frames of the program's language, if it has any. */
static void *route_of(const struct stack *stack)
{
    uintptr_t route = 0;
    for (size_t i = 0; stack && i < stack->whole_depth; i++)
        if (stack->whole[i]->source)
            route = 31 * route + (uintptr_t)stack->whole[i];
    return route ? GSIZE_TO_POINTER(route) : (void *)stack;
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

static struct tick *tick_at(GHashTable *ticks, const struct raw_site *site)
{
    return g_hash_table_lookup(ticks, &(struct tick){.name = site->name, .place = place_of(site)});
}

static void learn_ways(struct tick *tick, const struct raw_site *site)
{
    for (const struct file_use *use = site->uses; use; use = use->next)
        g_hash_table_add(tick->paths, (char *)use->file->path);
    g_hash_table_add(tick->routes, route_of(site->stack));
    tick->seen += site->count;
}

static GHashTable *ticks_of(const struct window *idle)
{
    GHashTable *ticks = g_hash_table_new_full(hash_tick, same_tick, tick_free, NULL);
    for (guint i = 0; i < idle->sites->len; i++) {
        const struct raw_site *site = idle->sites->pdata[i];
        if (site->is_runtimes)
            continue;
        struct tick *tick = tick_at(ticks, site);
        if (!tick) {
            struct tick first = {site->name, place_of(site), site->thread,
                                 .paths = g_hash_table_new(g_str_hash, g_str_equal),
                                 .routes = g_hash_table_new(NULL, NULL)};
            g_hash_table_add(ticks, tick = g_memdup2(&first, sizeof first));
        }
        learn_ways(tick, site);
        if (tick->thread != site->thread || (site->stack && site->stack->on_goroutine))
            tick->thread = 0;
        tick->events += site->count;
        tick->longest_burst += site->longest_burst;
    }
    return ticks;
}

static bool may_be_tick(const struct raw_site *site, const struct window *window,
                        const struct tick *tick)
{
    /* Only a signal or an event loop can break in on the calls. */
    bool breaks_in = window->awaited || (site->stack && site->stack->in_handler);
    bool is_pinned = tick->thread && tick->events >= TICKS_TO_KNOW_THREAD;
    return site->name == tick->name && place_of(site) == tick->place &&
           (site->origin != IN_CALLS || breaks_in) && (!is_pinned || site->thread == tick->thread);
}

/* A window's events at a tick's site. */
struct share {
    double events, expected, most;
};

/* How often nothing but time woke the thread. */
static double timer_wakeups(const struct window *window, pid_t thread)
{
    double wakeups = 0;
    for (guint i = 0; i < window->sites->len; i++) {
        const struct raw_site *site = window->sites->pdata[i];
        if (site->thread == thread && site->origin != IN_CALLS && !site->is_runtimes)
            wakeups += sysent_of(site->name)->kind == SYSCALL_SLEEPS ? site->count : site->timeouts;
    }
    return wakeups;
}

/* The window's length, in controls. A busy machine may have kept the tick's thread from running
 * during the control, so the thread's own wake-ups are a clock too. */
static double length_of(const struct window *window, const struct window *idle, pid_t thread)
{
    double by_time = (window->duration_ns - window->unbooked_ns) / idle->duration_ns;
    double wakeups = timer_wakeups(idle, thread);
    return wakeups >= TICKS_TO_KNOW_THREAD ? fmax(by_time, timer_wakeups(window, thread) / wakeups)
                                           : by_time;
}

static struct share share_of(const struct window *window, const struct tick *tick,
                             const struct window *idle)
{
    struct share share = {.expected = tick->events * length_of(window, idle, tick->thread)};
    share.most = 2 * (share.expected + tick->longest_burst);
    for (guint i = 0; i < window->sites->len; i++) {
        const struct raw_site *site = window->sites->pdata[i];
        share.events += may_be_tick(site, window, tick) ? site->caused : 0;
    }
    return share;
}

/* An interpreter writes to every file from one site. A tick that keeps to its files doesn't explain
 * what is done to others. */
static double on_other_files(const struct raw_site *site, const struct tick *tick)
{
    guint known = g_hash_table_size(tick->paths);
    if (known == 0 || known >= MOST_PATHS || tick->seen < 2 * known)
        return 0;
    double events = 0;
    for (const struct file_use *use = site->uses; use; use = use->next)
        events += g_hash_table_contains(tick->paths, use->file->path) ? 0 : use->count;
    return events;
}

/* Nor does one that keeps to its lines explain other lines. Any of them may meet a held lock. */
static double unlike_tick(const struct raw_site *site, const struct tick *tick)
{
    bool is_other_line = site->stack && !site->stack->is_cut &&
                         tick->seen >= 2 * g_hash_table_size(tick->routes) &&
                         !g_hash_table_contains(tick->routes, route_of(site->stack)) &&
                         sysent_of(site->name)->kind != SYSCALL_FUTEX;
    return is_other_line ? site->count : on_other_files(site, tick);
}

static void keep_only(struct window *window, const struct tick *tick, double caused)
{
    for (guint i = 0; i < window->sites->len; i++) {
        struct raw_site *site = window->sites->pdata[i];
        if (may_be_tick(site, window, tick)) {
            site->caused = fmin(site->caused, fmax(caused, unlike_tick(site, tick)));
            caused -= site->caused;
        }
    }
}

/* The call may share a site with a tick. It does if there are more events than ticks explain. */
static void take_off(const struct tick *tick, const struct window *idle,
                     struct window *const *windows, size_t count)
{
    g_autofree struct share *shares = g_new(struct share, count);
    double calls = 0, events = 0, expected = 0;
    for (size_t i = 0; i < count; i++) {
        shares[i] = share_of(windows[i], tick, idle);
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

/* Any step of a tick may meet a held lock, at a site that the control lacks. Work that the calls
 * hand over has more to it than waits: they wake a thread, or it makes other system calls. */
static void take_off_lock_waits(struct window *window, const struct window *idle, GHashTable *ticks)
{
    double waits = 0, steps = 0;
    for (guint i = 0; i < window->sites->len; i++) {
        const struct raw_site *site = window->sites->pdata[i];
        bool is_futex = sysent_of(site->name)->kind == SYSCALL_FUTEX;
        if (site->caused > 0 && is_futex == (site->origin == IN_CALLS))
            return;
        waits += is_futex ? site->caused : 0;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, ticks);
    for (gpointer tick; waits > 0 && g_hash_table_iter_next(&each, &tick, NULL);)
        steps += share_of(window, tick, idle).most;
    for (guint i = 0; waits <= steps && i < window->sites->len; i++) {
        struct raw_site *site = window->sites->pdata[i];
        if (site->origin != IN_CALLS)
            site->caused = 0;
    }
}

/* What the worker does between its markers comes once in each window. It is told by name, since an
 * interpreter's stack changes as it warms up. */
static void take_off_workers(struct window *window, const struct window *no_calls,
                             enum origin origin)
{
    struct tally workers = {0};
    for (guint i = 0; i < no_calls->sites->len; i++) {
        const struct raw_site *site = no_calls->sites->pdata[i];
        if (site->origin == origin && !site->is_runtimes)
            tally_add(&workers, site->name, site->count);
    }
    for (guint i = 0; workers.count > 0 && i < window->sites->len; i++) {
        struct raw_site *site = window->sites->pdata[i];
        double taken =
            site->origin == origin ? fmin(site->caused, tally_get(&workers, site->name)) : 0;
        site->caused -= taken;
        tally_add(&workers, site->name, -taken);
    }
    tally_clear(&workers);
}

static bool is_runtimes_within_calls(const struct raw_site *site)
{
    return site->is_runtimes && site->origin == IN_CALLS && !site->from_timer;
}

static struct tally runtimes_within_calls(const struct window *window)
{
    struct tally events = {0};
    for (guint i = 0; i < window->sites->len; i++) {
        const struct raw_site *site = window->sites->pdata[i];
        if (is_runtimes_within_calls(site))
            tally_add(&events, site->name, site->count);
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
        for (guint k = 0; k < windows[i]->sites->len; k++) {
            struct raw_site *site = windows[i]->sites->pdata[k];
            bool is_asked = is_runtimes_within_calls(site) && with_calls > 1 &&
                            tally_get(&asked, site->name) == with_calls;
            site->caused = site->is_runtimes && !is_asked ? 0 : site->count;
        }
        for (enum origin origin = IN_CALLS; controls->no_calls && origin <= AFTER_CALLS; origin++)
            take_off_workers(windows[i], controls->no_calls, origin);
    }
    tally_clear(&asked);
    if (!controls->idle)
        return;
    g_autoptr(GHashTable) ticks = ticks_of(controls->idle);
    for (guint i = 0; controls->before_calls && i < controls->before_calls->sites->len; i++) {
        const struct raw_site *site = controls->before_calls->sites->pdata[i];
        struct tick *tick = tick_at(ticks, site);
        if (tick)
            learn_ways(tick, site);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, ticks);
    for (gpointer tick; g_hash_table_iter_next(&each, &tick, NULL);)
        take_off(tick, controls->idle, windows, count);
    for (size_t i = 0; i < count; i++)
        take_off_lock_waits(windows[i], controls->idle, ticks);
}

/* A tick that meets a contended lock now and then has futex sites that one pause lacks. */
static bool is_new_tick(const struct raw_site *site, GHashTable *known_ticks)
{
    const struct tick *known = tick_at(known_ticks, site);
    return known ? on_other_files(site, known) > 0 : sysent_of(site->name)->kind != SYSCALL_FUTEX;
}

bool ticked_before(const struct window *idle, const struct window *before_calls)
{
    g_autoptr(GHashTable) known = before_calls ? ticks_of(before_calls) : NULL;
    struct tally unexplained = {0};
    bool explained = true;
    for (guint i = 0; i < idle->sites->len; i++) {
        const struct raw_site *site = idle->sites->pdata[i];
        tally_add(&unexplained, site->name, site->caused);
        explained &= site->caused == 0 || (known && !is_new_tick(site, known));
    }
    for (guint i = 0; before_calls && i < before_calls->sites->len; i++) {
        const struct raw_site *site = before_calls->sites->pdata[i];
        if (site->caused > 0)
            tally_add(&unexplained, site->name, -2 * (site->caused + site->longest_burst));
    }
    for (size_t i = 0; i < unexplained.count; i++)
        explained &= unexplained.entries[i].amount <= 0;
    tally_clear(&unexplained);
    return explained;
}

double window_last_elsewhere_ns(const struct window *window)
{
    double last_ns = 0;
    for (guint i = 0; i < window->sites->len; i++) {
        const struct raw_site *site = window->sites->pdata[i];
        if (site->origin != IN_CALLS && site->caused > 0)
            last_ns = fmax(last_ns, site->last_ns);
    }
    return last_ns;
}

enum whose whose_of(const struct raw_site *site)
{
    return site->origin == IN_CALLS ? WHOSE_OWN : WHOSE_ELSEWHERE;
}
