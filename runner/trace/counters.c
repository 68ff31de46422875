#include "trace/counters.h"

#include "base/cpulist.h"
#include "counter.h"
#include "trace/sandbox.h"
#include "trace/thread.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#ifdef CALLCOST_LINUX
#include <linux/perf_event.h>
#include <sys/syscall.h>

#define PMUS "/sys/bus/event_source/devices"
#endif

double counters_read_ticks(void)
{
#ifdef COUNTER_INSTRUCTION
    return (double)counter_read();
#else
    return NAN;
#endif
}

#ifdef CALLCOST_LINUX
static char *read_pmu_file(const char *pmu, const char *name)
{
    g_autofree char *path = g_build_filename(PMUS, pmu, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

/* Where CPUs are of several kinds, each kind has a PMU that lists them. 0 if none lists this one.
 */
static uint64_t pmu_type_of(int cpu)
{
    g_autoptr(GDir) pmus = g_dir_open(PMUS, 0, NULL);
    for (const char *pmu; pmus && (pmu = g_dir_read_name(pmus));) {
        g_autofree char *list = read_pmu_file(pmu, "cpus");
        g_autofree char *type = read_pmu_file(pmu, "type");
        g_autoptr(GArray) cpus = type ? cpulist_parse(list) : NULL;
        if (cpus && cpulist_has(cpus, cpu))
            return g_ascii_strtoull(type, NULL, 10);
    }
    return 0;
}

static int open_event(struct perf_event_attr attributes, pid_t thread, uint64_t pmu_type)
{
    attributes.config |= pmu_type << 32; /* PERF_PMU_TYPE_SHIFT, which old headers lack */
    return (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}
#endif

int counters_open(enum pmu_event event, pid_t thread, int cpu)
{
#ifdef CALLCOST_LINUX
    if (sandbox_kills_for(SYS_perf_event_open, 0)) {
        errno = EPERM;
        return -1;
    }
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof attributes,
        .config = event == PMU_KERNEL_INSTRUCTIONS ? PERF_COUNT_HW_INSTRUCTIONS
                                                   : PERF_COUNT_HW_CPU_CYCLES,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_user = event == PMU_KERNEL_INSTRUCTIONS,
        .exclude_kernel = event == PMU_USER_CYCLES,
        .exclude_hv = 1,
    };
    /* Not every kernel lets a PMU be named. */
    int fd = open_event(attributes, thread, pmu_type_of(cpu));
    return fd >= 0 ? fd : open_event(attributes, thread, 0);
#else
    (void)event, (void)thread, (void)cpu;
    errno = ENOSYS;
    return -1;
#endif
}

double counters_close(int fd)
{
    if (fd < 0)
        return NAN;
    struct {
        uint64_t count, enabled, running;
    } reading;
    bool whole = read(fd, &reading, sizeof reading) == sizeof reading && reading.running > 0 &&
                 reading.running == reading.enabled;
    close(fd);
    return whole ? (double)reading.count : NAN;
}

static char *read_account(pid_t pid, pid_t thread, const char *name)
{
    g_autofree char *path = thread ? g_strdup_printf("/proc/%d/task/%d/%s", pid, thread, name)
                                   : g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    return thread_accounts_exist() && g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

static double number_after(const char *text, const char *label)
{
    const char *found = text ? strstr(text, label) : NULL;
    return found ? g_ascii_strtod(found + strlen(label), NULL) : NAN;
}

struct thread_counts counters_read_thread(pid_t pid, pid_t thread)
{
    /* As proc(5) numbers the fields. The second is a name in parentheses, and may hold anything. */
    enum { NAME = 2, MINFLT = 10, MAJFLT = 12 };
    g_autofree char *stat = read_account(pid, thread, "stat");
    g_autofree char *status = thread ? read_account(pid, thread, "status") : NULL;
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end : "", " ", MAJFLT);
    double faults = g_strv_length(fields) < MAJFLT
                        ? 0
                        : g_ascii_strtod(fields[MINFLT - NAME], NULL) +
                              g_ascii_strtod(fields[MAJFLT - NAME], NULL);
    /* No thread gets far without a fault, so 0 is from a kernel that doesn't count them. */
    if (faults == 0)
        return (struct thread_counts){NAN, NAN, NAN};
    return (struct thread_counts){faults, number_after(status, "\nvoluntary_ctxt_switches:"),
                                  number_after(status, "\nnonvoluntary_ctxt_switches:")};
}

double counters_read_switches_of_all(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    double sum = threads ? 0 : NAN;
    for (const char *id; threads && (id = g_dir_read_name(threads));)
        sum += fmax(counters_read_thread(pid, (pid_t)g_ascii_strtoll(id, NULL, 10)).switches, 0);
    return sum;
}
