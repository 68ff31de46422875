#include "machine/quiet.h"

#include "base/clock.h"
#include "base/cpulist.h"
#include "base/procfs.h"
#include "machine/sysfile.h"

#include <string.h>
#include <unistd.h>

/* A competitor on the same CPU halves the time left; one on its SMT sibling does less harm. */
enum { ON_SAME_CPU = 2, ON_SIBLING = 1 };

struct search {
    unsigned demand[MOST_CPUS];
    int missing; /* runnable threads that the kernel counts and that were not found yet */
    double deadline;
    pid_t own_pid;
};

/* The kernel's count, without this thread; 1 where it is unknown, which is then never found. */
static int other_runnable_threads(void)
{
    enum { RUNNABLE_FIELD = 3 };
    g_autofree char *text = sysfile_text("/proc/loadavg");
    g_auto(GStrv) fields = g_strsplit(text ? text : "", " ", -1);
    if (g_strv_length(fields) <= RUNNABLE_FIELD)
        return 1;
    return (int)g_ascii_strtoll(fields[RUNNABLE_FIELD], NULL, 10) - 1;
}

static void add_demand(struct search *search, int cpu)
{
    g_autofree char *list = sysfile_text(SYS_CPU "/cpu%d/topology/thread_siblings_list", cpu);
    g_autoptr(GArray) core = cpulist_parse(list);
    for (guint i = 0; core && i < core->len; i++)
        if (g_array_index(core, int, i) != cpu)
            search->demand[g_array_index(core, int, i)] += ON_SIBLING;
    search->demand[cpu] += ON_SAME_CPU;
}

static void look_at_thread(struct search *search, const char *process, const char *thread)
{
    g_autofree char *text = sysfile_text("/proc/%s/task/%s/stat", process, thread);
    const char *field = procfs_stat_field(text, STAT_PROCESSOR);
    guint64 cpu = g_ascii_strtoull(field, NULL, 10);
    if (*procfs_stat_field(text, STAT_STATE) == 'R' && g_ascii_isdigit(*field) && cpu < MOST_CPUS) {
        add_demand(search, (int)cpu);
        search->missing--;
    }
}

static bool goes_on(const struct search *search)
{
    return search->missing > 0 && clock_now_ns() < search->deadline;
}

static void find_runnable_threads(struct search *search)
{
    g_auto(GStrv) processes = sysfile_names("/proc");
    /* From the end: the start is all kernel threads and idle daemons. */
    for (guint i = processes ? g_strv_length(processes) : 0; i > 0 && goes_on(search); i--) {
        const char *process = processes[i - 1];
        gint64 pid = g_ascii_strtoll(process, NULL, 10);
        if (pid <= 0 || pid == search->own_pid)
            continue;
        g_auto(GStrv) threads = sysfile_names("/proc/%s/task", process);
        for (char **thread = threads; thread && *thread && goes_on(search); thread++)
            look_at_thread(search, process, *thread);
    }
}

int quiet_cpu(const GArray *candidates, int current, bool may_search)
{
    g_autofree struct search *search = g_new0(struct search, 1);
    search->missing = candidates->len > 1 ? other_runnable_threads() : 0;
    search->deadline = clock_now_ns() + NS_PER_MS;
    search->own_pid = getpid();
    if (may_search && search->missing > 0)
        find_runnable_threads(search);

    /* Among equals the last: CPU 0 takes most interrupts, and two runs should choose alike. */
    int best = g_array_index(candidates, int, 0);
    for (guint i = 1; i < candidates->len; i++)
        if (search->demand[g_array_index(candidates, int, i)] <= search->demand[best])
            best = g_array_index(candidates, int, i);

    /* Work out of sight, as in another container, is known to the scheduler, which has just
     * started this program on the idlest CPU it had. */
    if (search->missing > 0 && cpulist_has(candidates, current) &&
        search->demand[current] == search->demand[best])
        return current;
    return best;
}
