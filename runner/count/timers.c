#include "count/timers.h"

#include "base/clock.h"
#include "base/sysent.h"
#include "count/recognition.h"

/* From where threads wait with a timeout. */
struct wait_site {
    struct event entry;
    const struct stack *stack; /* or NULL */
    bool is_first_threads;
    bool outlasted_pause;
};

struct thread {
    bool is_first;
    struct wait_site *waiting_at;
    double since_ns;
    double timeout_ns; /* or 0 where it stands in the thread's memory */
};

struct timers {
    const struct runtime_code *code;
    const struct lookups *lookups;
    GHashTable *threads;
    GHashTable *sites; /* by stack, or without one by thread */
};

void timers_free(struct timers *timers)
{
    if (!timers)
        return;
    g_hash_table_unref(timers->threads);
    g_hash_table_unref(timers->sites);
    g_free(timers);
}

static void *entry_for(GHashTable *table, const void *key, size_t size)
{
    void *value = g_hash_table_lookup(table, key);
    if (!value)
        g_hash_table_insert(table, (void *)key, value = g_malloc0(size));
    return value;
}

static struct thread *thread_of(struct timers *timers, pid_t id)
{
    return entry_for(timers->threads, GINT_TO_POINTER(id), sizeof(struct thread));
}

struct timers *timers_new(const struct runtime_code *code, const struct lookups *lookups,
                          const GArray *first_threads)
{
    struct timers timers = {code, lookups, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    for (guint i = 0; i < first_threads->len; i++)
        thread_of(&timers, g_array_index(first_threads, pid_t, i))->is_first = true;
    return g_memdup2(&timers, sizeof timers);
}

/* A thread that slept when tracing began goes on with restart_syscall, and with the arguments of a
 * sleep, a timed futex call or a poll. Only the last may lack a timeout. */
static bool resumes_with_timeout(const struct event *entry)
{
    enum { PRIVATE_WAIT_BITSET = 137 }; /* Rust parks a thread on a futex whose value is -1 */
    return (int32_t)entry->arguments[2] != -1 || entry->arguments[1] == PRIVATE_WAIT_BITSET;
}

static bool has_timeout(const struct event *entry, const struct sysent *row)
{
    if (row->kind == SYSCALL_RESUMES)
        return g_str_equal(entry->name, "restart_syscall") && resumes_with_timeout(entry);
    int pointer = sysent_argument(row, 't'), ms = sysent_argument(row, 'm');
    return !entry->only_wakes && ((pointer >= 0 && entry->arguments[pointer] != 0) ||
                                  (ms >= 0 && (int32_t)entry->arguments[ms] > 0));
}

static void follow_entry(struct timers *timers, struct thread *thread, const struct event *entry)
{
    const struct sysent *row = sysent_of(entry->name);
    thread->waiting_at = NULL;
    if ((thread->is_first && timers->code->first_threads) || !has_timeout(entry, row))
        return;
    const struct stack *stack = look_up_stack(timers->lookups, entry);
    const void *key = stack ? (const void *)stack : GINT_TO_POINTER(entry->thread);
    thread->waiting_at = entry_for(timers->sites, key, sizeof(struct wait_site));
    thread->waiting_at->entry = *entry;
    thread->waiting_at->stack = stack;
    thread->waiting_at->is_first_threads = thread->is_first;
    thread->since_ns = entry->at_ns;
    int ms = sysent_argument(row, 'm');
    thread->timeout_ns = ms >= 0 ? (int32_t)entry->arguments[ms] * NS_PER_MS : 0;
}

void timers_follow(struct timers *timers, const struct event *event)
{
    struct thread *thread = thread_of(timers, event->thread);
    if (event->kind == EVENT_ENTRY)
        follow_entry(timers, thread, event);
    else if (event->kind == EVENT_RESULT)
        thread->waiting_at = NULL;
    else if (event->kind == EVENT_END)
        g_hash_table_remove(timers->threads, GINT_TO_POINTER(event->thread));
}

void timers_end_pause(struct timers *timers, double began_ns, double pause_ns)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, timers->threads);
    for (gpointer value; g_hash_table_iter_next(&each, NULL, &value);) {
        struct thread *thread = value;
        if (thread->waiting_at && (thread->since_ns < began_ns || thread->timeout_ns > pause_ns))
            thread->waiting_at->outlasted_pause = true;
    }
}

/* Whether a timeout is a sign of work to come, by the innermost function that starts like this. */
static const struct {
    const char *function;
    bool is_timer;
} known_waits[] = {
    /* Go's worker tells the timers, among which the runtime has its own. */
    {"runtime.netpoll", false},
    /* A pool's thread that has been idle for long merely ends. Java's worker tells the tasks that
     * its pools have scheduled. */
    {"java.util.concurrent.ThreadPoolExecutor.getTask", false},
    {"java.util.concurrent.ForkJoinPool.awaitWork", false},
    {"tokio::runtime::blocking::pool::Inner::run", false},
    {"tokio::runtime::task::", true}, /* a job of that pool */
};

static bool is_timer(const struct timers *timers, const struct wait_site *site)
{
    const struct stack *stack = site->stack;
    if (!stack || stack->depth <= stack->is_cut) /* a collector has timers of its own */
        return !(site->is_first_threads && timers->code->collector);
    for (size_t i = 0; i < stack->whole_depth; i++)
        for (size_t k = 0; stack->whole[i]->function && k < G_N_ELEMENTS(known_waits); k++)
            if (g_str_has_prefix(stack->whole[i]->function, known_waits[k].function))
                return known_waits[k].is_timer;
    return !owner_is_runtime(owner_in_call(timers->code, &site->entry, stack, false));
}

static gboolean waits_for_timer(void *id, void *thread, void *timers)
{
    (void)id;
    const struct wait_site *site = ((const struct thread *)thread)->waiting_at;
    return site && is_timer(timers, site);
}

bool timers_are_running(const struct timers *timers)
{
    return g_hash_table_find(timers->threads, waits_for_timer, (void *)timers) != NULL;
}

static gboolean is_long_timer(void *key, void *site, void *timers)
{
    (void)key;
    return ((const struct wait_site *)site)->outlasted_pause && is_timer(timers, site);
}

bool timers_outlasted_pause(const struct timers *timers)
{
    return g_hash_table_find(timers->sites, is_long_timer, (void *)timers) != NULL;
}
