#include "trace/lateness.h"

#include "base/clock.h"
#include "base/process.h"
#include "trace/thread.h"

#include <math.h>

#define LEARNING_INTERVAL_NS NS_PER_MS
#define LEARNING_NS (100 * NS_PER_MS) /* after the clock was last asked */
#define NEGLIGIBLE_NS (100 * NS_PER_US)
/* A clock that was set so many sleeps ago may be off by much of one. */
enum { CLOCKS = 64, OLDEST_IN_SLEEPS = 8 };

struct cpu_clock {
    int cpu;
    double behind_ns, set_ns;
};

struct lateness {
    int own_account;
    double own_waited_ns;
    double learnt_ns, asked_ns;
    struct cpu_clock clocks[CLOCKS];
};

struct lateness *lateness_new(void)
{
    struct lateness *lateness = g_new(struct lateness, 1);
    *lateness = (struct lateness){.own_account = -1, .asked_ns = clock_now_ns()};
    return lateness;
}

void lateness_free(struct lateness *lateness)
{
    close_fd(&lateness->own_account);
    g_free(lateness);
}

/* What the event's time is ahead of the thread's last run, and on which CPU that was. */
static bool read_clock(const struct event *event, struct cpu_clock *clock)
{
    struct thread_sleep stop = thread_read_stop(event->process, event->thread);
    *clock = (struct cpu_clock){stop.cpu, event->at_ns - stop.since_ns, event->at_ns};
    return stop.since_ns > 0 && stop.cpu >= 0;
}

void lateness_learn(struct lateness *lateness, const struct event *event, double late_ns)
{
    struct cpu_clock clock;
    if (event->at_ns - lateness->asked_ns > LEARNING_NS ||
        event->at_ns - lateness->learnt_ns < LEARNING_INTERVAL_NS)
        return;
    lateness->learnt_ns = event->at_ns;
    if (!read_clock(event, &clock))
        return;
    clock.behind_ns -= late_ns;
    lateness->clocks[clock.cpu % CLOCKS] = clock;
}

double lateness_mark(const struct lateness *lateness)
{
    return lateness->own_waited_ns;
}

double lateness_of(struct lateness *lateness, const struct event *event, double mark,
                   double most_ns)
{
    struct schedule own;
    if (lateness->own_account < 0)
        lateness->own_account = thread_open_own_schedule();
    if (!thread_read_schedule(lateness->own_account, &own))
        return 0;
    double waited_ns = own.waited_ns - mark;
    lateness->own_waited_ns = own.waited_ns;
    struct cpu_clock now;
    if (waited_ns < NEGLIGIBLE_NS || event->kind == EVENT_END || !read_clock(event, &now))
        return 0;
    lateness->asked_ns = event->at_ns;
    const struct cpu_clock *set = &lateness->clocks[now.cpu % CLOCKS];
    if (set->cpu != now.cpu || now.set_ns - set->set_ns > OLDEST_IN_SLEEPS * most_ns)
        return 0;
    return CLAMP(now.behind_ns - set->behind_ns, 0, fmin(waited_ns, most_ns));
}
