#include "trace/laps.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/sysent.h"
#include "trace/lateness.h"
#include "trace/stop_cost.h"
#include "trace/thread.h"

#include <math.h>
#include <unistd.h>

enum { OPEN_ACCOUNTS = 128 };

/* A thread at its last event. */
struct lap {
    struct schedule schedule;
    unsigned stops;
    double stopped_ns, started_ns, lateness_mark;
    double held_since_ns, hold_ns;  /* of the stop that it is in, and of the one before */
    const char *call, *interrupted; /* the system calls that it is in, or NULL */
};

struct account {
    pid_t thread;
    int fd;
};

struct laps {
    struct lateness *lateness;
    GHashTable *by_thread;
    struct account accounts[OPEN_ACCOUNTS];
    struct stop_cost *stop_cost;
    double ran_ns;
    double held_ns, held_until_ns; /* the time in which tracing has held up any thread */
    unsigned most_threads;
};

struct laps *laps_new(void)
{
    struct schedule schedule;
    int fd = thread_open_schedule(getpid(), getpid());
    bool is_kept = thread_read_schedule(fd, &schedule);
    close_fd(&fd);
    if (!is_kept)
        return NULL;
    struct laps *laps = g_new0(struct laps, 1);
    laps->lateness = lateness_new();
    laps->stop_cost = stop_cost_new();
    laps->by_thread = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < OPEN_ACCOUNTS; i++)
        laps->accounts[i].fd = -1;
    return laps;
}

void laps_free(struct laps *laps)
{
    if (!laps)
        return;
    for (size_t i = 0; i < OPEN_ACCOUNTS; i++)
        close_fd(&laps->accounts[i].fd);
    g_hash_table_unref(laps->by_thread);
    lateness_free(laps->lateness);
    stop_cost_free(laps->stop_cost);
    g_free(laps);
}

static bool read_schedule(struct laps *laps, const struct event *event, struct schedule *schedule)
{
    struct account *account = &laps->accounts[event->thread % OPEN_ACCOUNTS];
    if (account->thread == event->thread && thread_read_schedule(account->fd, schedule))
        return true;
    close_fd(&account->fd);
    *account = (struct account){event->thread, thread_open_schedule(event->process, event->thread)};
    return thread_read_schedule(account->fd, schedule);
}

static void measure(struct laps *laps, struct lap *lap, const struct schedule *now,
                    struct event *event)
{
    double ran_ns = now->ran_ns - lap->schedule.ran_ns;
    double waited_ns = now->waited_ns - lap->schedule.waited_ns;
    unsigned stops = event->stops - lap->stops;
    bool left_cpu = now->slices - lap->schedule.slices > stops;
    if (event->kind == EVENT_BLANK)
        stop_cost_add(laps->stop_cost, lap->hold_ns, ran_ns);
    else
        event->ran_ns = ran_ns - stops * stop_cost_ns(laps->stop_cost, lap->hold_ns);
    double rest_ns = fmax(event->at_ns - lap->started_ns - ran_ns - waited_ns, 0);
    if (left_cpu)
        event->blocked_ns =
            rest_ns - lateness_of(laps->lateness, event, lap->lateness_mark, rest_ns);
    else if (event->kind == EVENT_ENTRY && stops == 1)
        lateness_learn(laps->lateness, event, rest_ns);
    if (!left_cpu)
        lap->held_since_ns = fmax(event->at_ns - rest_ns, event->not_before_ns);

    /* Without its stops, a thread that kept its CPU would not have had to wait for one. */
    double held_ns = event->at_ns - lap->stopped_ns - event->ran_ns - event->blocked_ns -
                     (left_cpu ? waited_ns : 0);
    laps->held_ns += CLAMP(held_ns, 0, event->at_ns - laps->held_until_ns);
    laps->held_until_ns = event->at_ns;
    laps->ran_ns += event->ran_ns;
}

/* A thread that was killed has taken its account with it. */
static void measure_by_clock(const struct lap *lap, struct event *event)
{
    bool is_in_call = lap->call || lap->interrupted;
    *(is_in_call ? &event->blocked_ns : &event->ran_ns) = event->at_ns - lap->started_ns;
}

static void follow_calls(struct lap *lap, const struct event *event)
{
    if (event->kind == EVENT_SIGNAL && lap->call)
        lap->interrupted = lap->call;
    if (event->kind == EVENT_RESULT && !lap->call)
        lap->interrupted = NULL;
    if (event->kind != EVENT_EXEC)
        lap->call = event->kind == EVENT_ENTRY ? event->name : NULL;
}

static bool is_of_kind(const char *name, enum syscall_kind kind)
{
    return name && sysent_of(name)->kind == kind;
}

void laps_stop(struct laps *laps, struct event *event)
{
    void *id = GINT_TO_POINTER(event->thread);
    struct lap *lap = g_hash_table_lookup(laps->by_thread, id);
    /* The thread that has run exec has the id of the first, whose lap this may be. */
    if (!lap || (event->kind == EVENT_EXEC && !is_of_kind(lap->call, SYSCALL_EXECS))) {
        g_hash_table_insert(laps->by_thread, id, lap = g_new0(struct lap, 1));
        laps->most_threads = MAX(laps->most_threads, g_hash_table_size(laps->by_thread));
    }
    struct schedule now = {0};
    bool is_read = read_schedule(laps, event, &now);
    lap->held_since_ns = event->at_ns;
    if (is_read && lap->schedule.slices > 0)
        measure(laps, lap, &now, event);
    else if (lap->schedule.slices > 0 && !is_of_kind(lap->call, SYSCALL_EXITS))
        measure_by_clock(lap, event);
    lap->schedule = now;
    lap->stops = event->stops;
    lap->stopped_ns = event->at_ns;
    follow_calls(lap, event);
    if (event->kind == EVENT_END)
        g_hash_table_remove(laps->by_thread, id);
}

/* A blank stands for the system call before it, or for the user code after it. For the former, the
 * thread is held as long as it was at the entry, where its stack was read. */
static bool prepare_blank(struct laps *laps, const struct lap *lap)
{
    if (!stop_cost_is_due(laps->stop_cost, lap->hold_ns))
        return stop_cost_is_due(laps->stop_cost, clock_now_ns() - lap->held_since_ns);
    double until_ns = lap->held_since_ns + stop_cost_like_hold_ns(lap->hold_ns);
    while (clock_now_ns() < until_ns)
        continue;
    return true;
}

void laps_start(struct laps *laps, const struct event *event)
{
    struct lap *lap = g_hash_table_lookup(laps->by_thread, GINT_TO_POINTER(event->thread));
    if (!lap)
        return;
    if (event->wants_blank)
        *event->wants_blank = prepare_blank(laps, lap);
    lap->started_ns = clock_now_ns();
    lap->hold_ns = lap->started_ns - lap->held_since_ns;
    lap->lateness_mark = lateness_mark(laps->lateness);
}

double laps_slowdown(const struct laps *laps, double wall_ns)
{
    /* While one thread is held, others may work. */
    unsigned at_once = CLAMP(laps->most_threads, 1, g_get_num_processors());
    double alone_ns = fmax(wall_ns - laps->held_ns, laps->ran_ns / at_once);
    return alone_ns > 0 ? fmax(wall_ns / alone_ns, 1) : NAN;
}
