#include "measure/sleepers.h"

#include "base/sysent.h"
#include "count/idle.h"
#include "count/recognition.h"
#include "report/nearest.h"
#include "report/sleeps.h"
#include "trace/observer.h"

struct hits {
    const struct stack *stack;
    double count;
};

struct sleepers {
    struct unwinder *unwinder;
    GPtrArray *hits; /* struct hits *, in the order in which they came */
    GHashTable *by_stack;
    double unplaced;
};

struct sleepers *sleepers_new(struct unwinder *unwinder)
{
    unwinder_stop_for_sleeps(unwinder);
    struct sleepers *sleepers = g_new(struct sleepers, 1);
    *sleepers = (struct sleepers){.unwinder = unwinder,
                                  .hits = g_ptr_array_new_with_free_func(g_free),
                                  .by_stack = g_hash_table_new(NULL, NULL)};
    return sleepers;
}

void sleepers_free(struct sleepers *sleepers)
{
    if (!sleepers)
        return;
    g_ptr_array_unref(sleepers->hits);
    g_hash_table_unref(sleepers->by_stack);
    g_free(sleepers);
}

/* A goroutine that is preempted at the breakpoint comes by again, so a count may be a little high.
 */
static void add_hit(struct sleepers *sleepers, const struct stack *stack)
{
    struct hits *hits = g_hash_table_lookup(sleepers->by_stack, stack);
    if (!hits) {
        g_ptr_array_add(sleepers->hits, hits = g_memdup2(&(struct hits){stack, 0}, sizeof *hits));
        g_hash_table_insert(sleepers->by_stack, (void *)stack, hits);
    }
    hits->count++;
}

/* An event loop waits for as long as its next timer allows. */
static bool waited_for_timer(const struct event *result)
{
    int timeout = sysent_argument(sysent_of(result->name), 'm');
    return g_str_has_prefix(result->name, "epoll_") && timeout >= 0 &&
           (int)result->arguments[timeout] > 0 && event_timed_out(result);
}

void sleepers_follow(struct sleepers *sleepers, const struct event *event)
{
    if (event->kind == EVENT_BREAKPOINT) {
        const struct stack *stack =
            unwinder_sleeper(sleepers->unwinder, event->process, event->thread);
        if (stack)
            add_hit(sleepers, stack);
    } else if (event->kind == EVENT_RESULT && waited_for_timer(event)) {
        bool has_stopped = observer_breakpoints(event->observer, event->thread) != 0;
        sleepers->unplaced +=
            unwinder_misses_sleeps(sleepers->unwinder, event->process, has_stopped);
    }
}

/* Up to the user's outermost frame, if any, and without those of runtimes and their libraries. */
static const struct stack_node *askers_in(const struct stack_node *stack)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct source_line));
    guint to_last_own = 0;
    for (; stack; stack = stack->caller) {
        if (frame_rank(stack->frame) >= NAMED)
            g_array_append_vals(lines, stack->frame, 1);
        to_last_own = frame_is_own(stack->frame) ? lines->len : to_last_own;
    }
    return stack_of_lines(g_array_set_size(lines, to_last_own));
}

static void add_sleeps(GPtrArray *sleeps, GHashTable *known, const struct stack_node *whole,
                       double count)
{
    const struct stack_node *stack = count > 0 ? askers_in(whole) : NULL;
    if (!stack)
        return;
    struct site *site = g_hash_table_lookup(known, stack);
    if (!site) {
        g_hash_table_insert(known, (void *)stack, site = sites_add(sleeps, SLEEP_SITE, WHOSE_OWN));
        site->stack = stack;
    }
    site->per_call += count;
}

/* A sleep may also be a poll of nothing. */
static double sleeps_at(const struct raw_site *site, const GArray *runtimes)
{
    const struct sysent *row = sysent_of(site->name);
    double count = row->kind == SYSCALL_SLEEPS ? site->count : site->timeouts;
    bool by_call = row->kind == SYSCALL_SLEEPS ||
                   (row->kind == SYSCALL_POLLS && sysent_argument(row, '#') >= 0 && !site->uses);
    return count > 0 &&
                   wait_is_sleep(runtimes, site->name, site->stack, by_call && !site->is_runtimes)
               ? count
               : 0;
}

GPtrArray *sleepers_conclude(const struct sleepers *sleepers, const GPtrArray *resolved,
                             const GArray *runtimes, const struct resolver *resolver)
{
    GPtrArray *sleeps = sites_new();
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < resolved->len; i++) {
        const struct resolved_site *each = resolved->pdata[i];
        add_sleeps(sleeps, known, stack_own(each->site.stack), sleeps_at(each->raw, runtimes));
    }
    for (guint i = 0; i < sleepers->hits->len; i++) {
        const struct hits *hits = sleepers->hits->pdata[i];
        g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct source_line));
        resolver->describe(resolver->data, hits->stack, hits->stack->depth, lines);
        add_sleeps(sleeps, known, stack_of_lines(lines), hits->count);
    }
    if (sleepers->unplaced > 0)
        sites_add(sleeps, UNPLACED_SITE, WHOSE_OWN)->per_call = sleepers->unplaced;
    return sleeps;
}
