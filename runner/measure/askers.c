#include "measure/askers.h"

#include "base/sysent.h"
#include "report/nearest.h"
#include "trace/observer.h"

#include <errno.h>

struct thread {
    pid_t process;
    const struct stack *started; /* has a line of the user's; or NULL */
    bool is_starting;            /* another, which is not announced yet */
    const struct stack *starts;  /* that one's `started` */
    bool has_event_loop;
    bool is_refused; /* its breakpoints */
};

struct askers {
    struct unwinder *unwinder;
    struct resolver resolver;
    GHashTable *threads;
    GHashTable *has_users; /* by stack */
    int refusal;           /* an errno */
    bool saw_job, is_sampled;
};

struct askers *askers_new(struct unwinder *unwinder, struct resolver resolver)
{
    struct askers *askers = g_new(struct askers, 1);
    *askers = (struct askers){.unwinder = unwinder,
                              .resolver = resolver,
                              .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              .has_users = g_hash_table_new(NULL, NULL)};
    return askers;
}

void askers_free(struct askers *askers)
{
    if (!askers)
        return;
    g_hash_table_unref(askers->threads);
    g_hash_table_unref(askers->has_users);
    g_free(askers);
}

static bool has_users(struct askers *askers, const struct stack *stack)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(askers->has_users, stack, NULL, &known))
        return known;
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct source_line));
    askers->resolver.describe(askers->resolver.data, stack, stack->depth, lines);
    bool found = false;
    for (guint i = 0; !found && i < lines->len; i++)
        found = frame_is_own(&g_array_index(lines, struct source_line, i));
    g_hash_table_insert(askers->has_users, (void *)stack, GINT_TO_POINTER(found));
    return found;
}

/* Ruby keeps a native thread for the next Thread.new, which makes no system call to start it. */
static const struct stack *start_of_child(const struct askers *askers, const struct thread *parent,
                                          bool is_thread)
{
    return is_thread && unwinder_reuses_threads(askers->unwinder, parent->process) ? parent->started
                                                                                   : parent->starts;
}

/* A newborn may run before its parent has announced it. The parent is then one of those that are
 * starting another, and it doesn't matter which if they agree. */
static const struct stack *start_under_way(const struct askers *askers, const struct event *event)
{
    const struct thread *found = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, askers->threads);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        const struct thread *parent = value;
        if (!parent->is_starting ||
            (event->thread != event->process && parent->process != event->process))
            continue;
        if (found && found->starts != parent->starts)
            return NULL;
        found = parent;
    }
    return found ? start_of_child(askers, found, event->thread != event->process) : NULL;
}

static struct thread *add_thread(struct askers *askers, pid_t id)
{
    struct thread *thread = g_new0(struct thread, 1);
    g_hash_table_insert(askers->threads, GINT_TO_POINTER(id), thread);
    return thread;
}

static struct thread *find_thread(const struct askers *askers, pid_t id)
{
    return g_hash_table_lookup(askers->threads, GINT_TO_POINTER(id));
}

static struct thread *thread_of(struct askers *askers, const struct event *event)
{
    struct thread *thread = find_thread(askers, event->thread);
    if (!thread) {
        thread = add_thread(askers, event->thread);
        thread->started = event->is_newborn ? start_under_way(askers, event) : NULL;
    }
    thread->process = event->process;
    return thread;
}

static bool is_in(const struct stack *stack, const char *prefix)
{
    for (size_t i = 0; i < stack->depth; i++)
        if (stack->frames[i]->function && g_str_has_prefix(stack->frames[i]->function, prefix))
            return true;
    return false;
}

/* libuv makes its pool for the first job, and Go a thread for whichever goroutine finds none free.
 * Neither thread has anything to do with that line. */
static const struct stack *start_by(struct askers *askers, const struct thread *parent,
                                    const struct event *event)
{
    const struct stack *stack = unwinder_stack(askers->unwinder, event->process, event->thread);
    bool is_for_all = is_in(stack, "uv__work_submit") || is_in(stack, "uv_queue_work") ||
                      is_in(stack, "runtime.newosproc") || is_in(stack, "runtime.clone") ||
                      is_in(stack, "_cgo_sys_thread_start");
    return !is_for_all && has_users(askers, stack) ? stack : parent->started;
}

static void follow_start(struct askers *askers, struct thread *thread, const struct event *event)
{
    if (event->kind == EVENT_ENTRY && sysent_of(event->name)->kind == SYSCALL_STARTS) {
        thread->is_starting = true;
        thread->starts = start_by(askers, thread, event);
        return;
    }
    if (event->kind == EVENT_BIRTH) {
        struct thread *child = find_thread(askers, event->child);
        child = child ? child : add_thread(askers, event->child);
        if (!thread->is_starting)
            thread->starts = start_by(askers, thread, event);
        child->started = start_of_child(askers, thread, event->child_is_thread);
    }
    thread->is_starting = false;
}

/* Only a thread with an event loop submits jobs, and a debug register that is set slows its
 * thread's every switch. */
static void set_breakpoints(struct askers *askers, struct thread *thread, const struct event *event)
{
    thread->has_event_loop |=
        event->thread == event->process || g_str_has_prefix(event->name, "epoll_");
    struct stops stops = unwinder_stops(askers->unwinder, event->process);
    if (stops.count == 0 || thread->is_refused || !(thread->has_event_loop || stops.are_for_all) ||
        observer_break_at(event->observer, event->thread, stops.addresses, stops.count))
        return;
    thread->is_refused = true;
    if (errno != ESRCH)
        askers->refusal = errno;
}

void askers_follow(struct askers *askers, const struct event *event)
{
    if (event->kind == EVENT_END) {
        g_hash_table_remove(askers->threads, GINT_TO_POINTER(event->thread));
        return;
    }
    struct thread *thread = thread_of(askers, event);
    follow_start(askers, thread, event);
    if (event->kind == EVENT_ENTRY || event->kind == EVENT_RESULT)
        set_breakpoints(askers, thread, event);
    else if (event->kind == EVENT_BREAKPOINT)
        unwinder_at_stop(askers->unwinder, event->process, event->thread,
                         observer_breakpoints(event->observer, event->thread));
}

struct handovers askers_of(struct askers *askers, const struct event *entry,
                           const struct stack *stack)
{
    struct thread *thread = thread_of(askers, entry);
    struct handovers found = {.started = thread->started};
    const struct request *request = NULL;
    if (unwinder_runs_job(askers->unwinder, entry->process, &request)) {
        askers->saw_job = true;
        askers->is_sampled = entry->kind == EVENT_SAMPLE;
        const struct thread *asker = request ? find_thread(askers, request->thread) : NULL;
        if (!asker || request->serial != observer_breakpoints(entry->observer, request->thread))
            return (struct handovers){0};
        found.asked = request->stack;
        found.started = has_users(askers, request->stack) ? NULL : asker->started;
    }
    if ((!found.asked && !found.started && !stack->on_goroutine) || has_users(askers, stack))
        return (struct handovers){0};
    const struct stack *go =
        stack->on_goroutine
            ? unwinder_go_start(askers->unwinder, entry->process, entry->thread, stack)
            : NULL;
    if (go && has_users(askers, go))
        found.started = go;
    return found;
}

bool askers_need_stop(struct askers *askers, const struct stack *stack)
{
    return stack->on_goroutine && !has_users(askers, stack);
}

void askers_warn(const struct askers *askers, GPtrArray *warnings)
{
    if (askers->is_sampled)
        warnings_add(warnings, "no-breakpoints",
                     "the lines that asked Node's thread pool are unknown, since a stop for each "
                     "job would slow the program",
                     "callcost trace shows them");
    if (!askers->refusal || !askers->saw_job)
        return;
    g_autofree char *message = g_strdup_printf(
        "the lines that asked Node's thread pool are unknown, since a breakpoint was refused (%s)",
        g_strerror(askers->refusal));
    warnings_add(warnings, "no-breakpoints", message,
                 "make node itself the command of callcost trace. Any other process needs "
                 "perf_event_open: kernel.perf_event_paranoid at 2 or less, or in a container "
                 "--cap-add PERFMON");
}
