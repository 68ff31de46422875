/* The observer that traces: one wait loop for the tasks of every observer. */
#include "trace/backend.h"

#ifdef CALLCOST_LINUX

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/process.h"
#include "trace/repair.h"
#include "trace/sampler.h"
#include "trace/sandbox.h"
#include "trace/seize.h"
#include "trace/stop.h"
#include "trace/tracee.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOPS_IN_A_ROW = 256, TASKS_SCANNED_PER_STOP = 32, MANY_STOPS = 16, WALKS_AFTER_LOSS = 8 };

#define TURN_NS (20 * NS_PER_MS)          /* after which signals and timeouts are seen to */
#define WINDING_UP_NS (5 * NS_PER_SECOND) /* a thread at a dead disk can't be interrupted */
#define AWAKE_NS (100 * NS_PER_US)
enum { MOST_IN_VAIN = 10 }; /* each doubles the number of stops that it then sleeps for */
/* For a further stop. A timer that ends before the next tick would reprogram the CPU's, twice. */
enum { COMMAND_WAIT_MS = 5, WORKER_WAIT_MS = 20 };
enum { INTERVAL_IN_WALKS = 100 };

static GPtrArray *observers;
/* A new task may stop before its parent has announced it. From its id to that wait status. */
static GHashTable *unannounced;

static bool ptrace_is_fatal(void)
{
    static bool asked, fatal;
    if (!asked)
        fatal = sandbox_kills_for(SYS_ptrace, PTRACE_SEIZE);
    asked = true;
    return fatal;
}

static bool wait_for_tracer(const struct observer *observer)
{
    char byte = 0;
    while (read(observer->child_end, &byte, 1) < 0 && errno == EINTR)
        continue;
    return true;
}

static sigset_t only_child_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    return set;
}

static void watch(struct task *task)
{
    if (!task->stops_at_syscalls)
        repair_interrupt(task->repair);
}

static bool prepare(struct observer *observer, GError **error)
{
    sigset_t child_signal = only_child_signal();
    sigprocmask(SIG_BLOCK, &child_signal, NULL);
    observer->fd = signalfd(-1, &child_signal, SFD_CLOEXEC | SFD_NONBLOCK);
    if (observer->fd < 0)
        return fail(error, EXIT_FAULT, "can't make a signal descriptor: %s", g_strerror(errno));
    if (ptrace_is_fatal())
        return fail(error, EXIT_FAULT, "ptrace was refused (a seccomp filter forbids it)");
    if (!observers) {
        observers = g_ptr_array_new();
        unannounced = g_hash_table_new(NULL, NULL);
    }
    g_ptr_array_add(observers, observer);
    return true;
}

static bool attach(struct observer *observer, GError **error)
{
    if (!prepare(observer, error))
        return false;
    if (!seize_thread(observer, observer->root))
        return fail(error, EXIT_FAULT, "ptrace was refused (%s)", g_strerror(errno));
    struct task *root = task_add(observer, observer->root, observer->root);
    root->repair = repair_new(root->process, root->id);
    if (task_is_heard(root))
        watch(root);
    if (write(observer->runner_end, "", 1) != 1)
        return fail(error, EXIT_FAULT, "the worker died before it started");
    return true;
}

static void interrupt_unheard(const struct observer *observer)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer task; !observer->sampler && g_hash_table_iter_next(&each, NULL, &task);)
        if (!((struct task *)task)->stops_at_syscalls)
            repair_interrupt_sleep(((struct task *)task)->repair);
}

void observer_begin(struct observer *observer, event_listener *listener, void *data, bool samples)
{
    observer->listener = listener;
    observer->data = data;
    if (samples)
        sampler_begin(observer);
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer task; g_hash_table_iter_next(&each, NULL, &task);)
        ((struct task *)task)->is_newborn = false;
    interrupt_unheard(observer);
}

void observer_flush(struct observer *observer)
{
    if (observer->sampler)
        sampler_flush(observer);
}

double observer_end(struct observer *observer)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer task; g_hash_table_iter_next(&each, NULL, &task);) {
        sampler_settle(task);
        task_emit(task, (struct event){.kind = EVENT_END, .runs_on = true});
    }
    sampler_end(observer);
    raise(SIGCHLD); /* for a stop whose signal was lost, and that no walk has found yet */
    observer->walks_owed = WALKS_AFTER_LOSS;
    observer_listen(observer, NULL, NULL);
    return observer->looks;
}

static struct task *find_anywhere(pid_t id)
{
    struct task *task = NULL;
    for (guint i = 0; !task && i < observers->len; i++)
        task = task_find(observers->pdata[i], id);
    return task;
}

static void note_root_status(struct observer *observer, int status)
{
    enum { CONTINUED = 0xffff };
    if (!observer->of_command && !WIFSTOPPED(status))
        process_note_end(observer->root, status);
    if (WIFSTOPPED(status) && status >> 16 != PTRACE_EVENT_STOP)
        return;
    observer->root_status = !WIFSTOPPED(status)           ? status
                            : WSTOPSIG(status) == SIGTRAP ? CONTINUED
                                                          : W_STOPCODE(WSTOPSIG(status));
    observer->has_root_status = true;
}

/* A parent that is killed in its fork never announces the child, which would stay stopped. With a
 * command there is only one observer that it can belong to. */
static struct task *take_in(pid_t id)
{
    struct observer *only = observers->len == 1 ? observers->pdata[0] : NULL;
    pid_t process = only && only->of_command ? thread_read_status(id).process : 0;
    return process ? stop_add_newborn(only, id, process) : NULL;
}

static void serve_status(pid_t id, int status)
{
    struct task *task = find_anywhere(id);
    if (!task && WIFSTOPPED(status))
        task = take_in(id);
    if (!task) {
        g_hash_table_insert(unannounced, GINT_TO_POINTER(id), GINT_TO_POINTER(status));
        return;
    }
    if (id == task->observer->root)
        note_root_status(task->observer, status);
    const struct task *born = stop_serve(task, status);
    gpointer first = NULL;
    if (born && g_hash_table_steal_extended(unannounced, GINT_TO_POINTER(born->id), NULL, &first))
        serve_status(born->id, GPOINTER_TO_INT(first));
}

bool observer_join(struct observer *observer, pid_t pid, GError **error)
{
    pid_t process = thread_read_status(pid).process; /* the id may be a thread's */
    observer->root = process ? process : pid;
    return prepare(observer, error) && seize_tree(observer, serve_status, error);
}

void observer_gather(struct observer *observer)
{
    seize_tree(observer, serve_status, NULL);
    interrupt_unheard(observer);
}

static bool serve_task(pid_t id)
{
    int status = 0;
    if (!find_anywhere(id) || waitpid(id, &status, WNOHANG | __WALL) <= 0)
        return false;
    serve_status(id, status);
    return true;
}

/* Asks each task by its id, which costs the same for each stop however long the list is. */
static void serve_each(const struct observer *observer)
{
    guint count = 0;
    g_autofree void **ids = g_hash_table_get_keys_as_array(observer->tasks, &count);
    for (guint i = 0; i < count; i++)
        serve_task(GPOINTER_TO_INT(ids[i]));
}

/* Serves each task once or twice, and returns how many were stopped, up to MANY_STOPS. The kernel
 * offers the same few tasks first each time, so the stops are taken before one is served. */
static size_t serve_all(const struct observer *observer)
{
    struct {
        pid_t id;
        int status;
    } stops[MANY_STOPS];
    size_t count = 0;
    /* __WCLONE leaves out the runner's children that are not traced. */
    while (count < MANY_STOPS &&
           (stops[count].id = waitpid(-1, &stops[count].status, WNOHANG | __WCLONE)) > 0)
        count++;
    for (size_t i = 0; i < count; i++)
        serve_status(stops[i].id, stops[i].status);
    if (count == MANY_STOPS) {
        serve_each(observer);
        raise(SIGCHLD); /* a task that was born meanwhile may wait, and its signal be spent */
    }
    return count;
}

/* To wait for any task, the kernel walks the list of them all. A SIGCHLD names its task, which
 * costs the same however many there are; but of two that come together, one is lost. So the walk is
 * still made, at intervals that grow with its length, whenever all is quiet, and for a while after
 * each loss: threads that queue for a lock would otherwise all wait for that quiet in turn. */
static bool serve_signalled(struct observer *observer, double wait_ms, unsigned *unscanned)
{
    sigset_t child_signal = only_child_signal();
    siginfo_t info = {0};
    if (sigtimedwait(&child_signal, &info, &(struct timespec){0, (long)(wait_ms * NS_PER_MS)}) < 0)
        return false;
    repair_keep_time();
    /* One walk serves a stepped thread once, so that no step goes past its reply. */
    if (++*unscanned * TASKS_SCANNED_PER_STOP >= observer_threads(observer) || observer->stepped ||
        observer->walks_owed > 0) {
        observer->walks_owed -= observer->walks_owed > 0;
        if (serve_all(observer) > 1)
            observer->walks_owed = WALKS_AFTER_LOSS;
        *unscanned = 0;
    } else {
        serve_task(info.si_pid);
    }
    return true;
}

/* Leaves SIGCHLD pending, so a task that is born meanwhile is not lost. */
static bool serve_one(void)
{
    int status = 0;
    pid_t id = waitpid(-1, &status, WNOHANG | __WCLONE);
    if (id > 0)
        serve_status(id, status);
    return id > 0;
}

/* Among many threads, the few that are not idle are asked by their ids. */
static bool serve_sampled(struct observer *observer)
{
    pid_t ids[MANY_STOPS];
    if (observer_threads(observer) <= TASKS_SCANNED_PER_STOP)
        return serve_all(observer) > 0;
    size_t count = sampler_list_awake(observer->sampler, ids, G_N_ELEMENTS(ids));
    if (count > G_N_ELEMENTS(ids))
        return serve_all(observer) > 0;
    bool is_served = false;
    for (size_t i = 0; i < count; i++)
        is_served |= serve_task(ids[i]);
    return is_served;
}

static bool serve_without_waiting(struct observer *observer, unsigned *unscanned)
{
    if (observer->sampler)
        return serve_sampled(observer);
    unsigned tasks = observer_threads(observer);
    if (tasks > TASKS_SCANNED_PER_STOP)
        return serve_signalled(observer, 0, unscanned);
    return tasks == 1 ? serve_one() : serve_all(observer) > 0;
}

/* A command isn't pinned, so it may run on another CPU than its tracer, and to wake a CPU takes
 * most of a stop's time. The tracer therefore stays awake for a moment, as long as that keeps
 * paying: it doesn't where the command waits for the tracer's CPU, or makes its calls far apart. A
 * stop that is there at once tells neither, since its thread may just have had this CPU. */
static bool serve_awake(struct observer *observer, unsigned *unscanned)
{
    if (observer->stops_asleep > 0) {
        observer->stops_asleep--;
        return false;
    }
    if (serve_without_waiting(observer, unscanned))
        return true;
    for (double now_ns = clock_now_ns(), until_ns = now_ns + AWAKE_NS; now_ns < until_ns;) {
        if (serve_without_waiting(observer, unscanned)) {
            observer->awake_in_vain = 0;
            return true;
        }
        observer->found_none_ns = now_ns;
        now_ns = clock_now_ns();
    }
    observer->awake_in_vain = MIN(observer->awake_in_vain + 1, MOST_IN_VAIN);
    observer->stops_asleep = (1U << observer->awake_in_vain) / 4;
    return false;
}

/* An idle thread that wakes is known by its signal. In case that was lost, the walk is made for a
 * small part of the time, and at each signal for a while after it has found something. */
static void serve_idle(struct observer *observer, pid_t signalled)
{
    if (observer_threads(observer) <= TASKS_SCANNED_PER_STOP)
        return;
    serve_task(signalled);
    if (observer->walks_owed == 0 && clock_now_ns() < observer->walk_due_ns)
        return;
    observer->walks_owed -= observer->walks_owed > 0;
    double from_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (serve_all(observer) > 0)
        observer->walks_owed = WALKS_AFTER_LOSS;
    else
        observer->walk_due_ns =
            clock_now_ns() + INTERVAL_IN_WALKS * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - from_ns);
}

/* The threads that a look has interrupted stop in a moment, and each waits for its tracer. */
static void serve_samples(struct observer *observer)
{
    sigset_t child_signal = only_child_signal();
    siginfo_t info = {0};
    sigtimedwait(&child_signal, &info, &(struct timespec){0});
    repair_keep_time();
    serve_sampled(observer);
    serve_idle(observer, info.si_code == SI_TIMER ? 0 : info.si_pid);
    sampler_keep_time(observer);
    while (sampler_awaits_stops(observer->sampler) && serve_awake(observer, NULL))
        continue;
}

static void serve(struct observer *observer)
{
    if (observer->sampler) {
        serve_samples(observer);
        return;
    }
    unsigned unscanned = 0;
    bool is_quiet = false;
    double until_ns = clock_now_ns() + TURN_NS;
    for (int stops = 0; stops < STOPS_IN_A_ROW && (stops == 0 || observer->keeps_serving);
         stops++) {
        double wait_ms = stops == 0             ? 0
                         : unscanned            ? 0.5
                         : observer->of_command ? COMMAND_WAIT_MS
                                                : WORKER_WAIT_MS;
        bool is_served = stops > 0 && observer->of_command && serve_awake(observer, &unscanned);
        is_quiet = !is_served && !serve_signalled(observer, wait_ms, &unscanned);
        if (is_quiet || (observer->of_command && observer->has_root_status) ||
            clock_now_ns() > until_ns)
            break;
    }
    /* Since Linux 6.13, the signal of an alarm that has been set anew is dropped when it is taken,
     * and with it that of a stop which came while it was pending. */
    if ((unscanned || is_quiet) && serve_all(observer) > 0)
        observer->walks_owed = WALKS_AFTER_LOSS;
}

/* A first thread that has ended never stops, and its end is reported only with that of the last. */
static bool is_zombie(const struct task *task)
{
    return task->id == task->process && thread_read_place(task->process, task->id).state == 'Z';
}

static bool has_wound_up(const struct observer *observer)
{
    bool is_done = true;
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer task; g_hash_table_iter_next(&each, NULL, &task);)
        is_done &= repair_wind_up(((struct task *)task)->repair) || is_zombie(task);
    return is_done;
}

static bool needs_tracer(const struct observer *observer)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer task; g_hash_table_iter_next(&each, NULL, &task);)
        if (repair_needs_tracer(((struct task *)task)->repair) && !is_zombie(task))
            return true;
    return false;
}

void observer_await_repairs(struct observer *observer)
{
    for (serve_all(observer); needs_tracer(observer); serve(observer))
        poll(&(struct pollfd){observer->fd, POLLIN, 0}, 1, -1);
}

static void detach(struct observer *observer)
{
    if (observer->of_command) {
        for (double until_ns = clock_now_ns() + WINDING_UP_NS;
             !has_wound_up(observer) && clock_now_ns() < until_ns; serve(observer))
            poll(&(struct pollfd){observer->fd, POLLIN, 0}, 1, 10);
        return;
    }
    observer->detaching = true;
    GHashTableIter each;
    g_hash_table_iter_init(&each, observer->tasks);
    for (gpointer task; g_hash_table_iter_next(&each, NULL, &task);)
        repair_interrupt(((struct task *)task)->repair);
    while (observer_threads(observer) > 0) {
        poll(&(struct pollfd){observer->fd, POLLIN, 0}, 1, 10);
        cleanup_if_interrupted();
        serve(observer);
    }
}

static void release(struct observer *observer)
{
    sampler_end(observer);
    if (observers && g_ptr_array_remove(observers, observer) && observers->len == 0)
        g_hash_table_remove_all(unannounced);
}

const struct backend ptrace_backend = {wait_for_tracer, attach, serve,  stop_let_go,
                                       watch,           detach, release};

#endif
