#include "trace/counters.h"

#include "base/cpulist.h"
#include "counter.h"
#include "trace/sandbox.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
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
