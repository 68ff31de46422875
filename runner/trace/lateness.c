#include "trace/lateness.h"

#include "base/clock.h"
#include "base/process.h"
#include "trace/thread.h"

#include <fcntl.h>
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

static char *read_account(const struct event *event, const char *name)
{
    g_autofree char *path =
        g_strdup_printf("/proc/%d/task/%d/%s", (int)event->process, (int)event->thread, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/* What the event's time is ahead of the thread's last run, and on which CPU that was. */
static bool read_clock(const struct event *event, struct cpu_clock *clock)
{
    enum { NAME = 2, PROCESSOR = 39 }; /* fields of `stat`, as in proc(5) */
    g_autofree char *sched = read_account(event, "sched"), *stat = read_account(event, "stat");
    const char *line = sched ? strstr(sched, "\nse.exec_start") : NULL;
    const char *last_run = line ? strchr(line, ':') : NULL, *cpu = stat ? strrchr(stat, ')') : NULL;
    for (int field = NAME; cpu && field < PROCESSOR; field++)
        cpu = strchr(cpu + 1, ' ');
    if (!last_run || !cpu)
        return false;
    *clock = (struct cpu_clock){(int)g_ascii_strtoull(cpu, NULL, 10),
                                event->at_ns - g_ascii_strtod(last_run + 1, NULL) * NS_PER_MS,
                                event->at_ns};
    return true;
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
        lateness->own_account = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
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
