#include "machine/cpus.h"

#include "base/cpulist.h"
#include "machine/kinds.h"
#include "machine/quiet.h"

#ifdef CALLCOST_LINUX

#include <sched.h>

struct mask {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
};

/* Read before the first pinning, which may be of this very thread. */
static const struct mask *starting_mask(void)
{
    static struct mask mask;
    static bool known;
    if (!known)
        known = sched_getaffinity(0, sizeof mask, mask.sets) == 0;
    return known ? &mask : NULL;
}

GArray *cpus_allowed(void)
{
    GArray *cpus = cpulist_new();
    const struct mask *mask = starting_mask();
    for (int cpu = 0; mask && cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof *mask, mask->sets))
            g_array_append_val(cpus, cpu);
    return cpus;
}

bool cpus_pin(pid_t thread, int cpu)
{
    if (!starting_mask() || cpu < 0 || cpu >= MOST_CPUS)
        return false;
    struct mask mask = {0};
    CPU_SET_S(cpu, sizeof mask, mask.sets);
    return sched_setaffinity(thread, sizeof mask, mask.sets) == 0;
}

bool cpus_unpin(pid_t thread)
{
    const struct mask *mask = starting_mask();
    return mask && sched_setaffinity(thread, sizeof *mask, mask->sets) == 0;
}

static int current_cpu(void)
{
    return sched_getcpu();
}

#else

GArray *cpus_allowed(void)
{
    return cpulist_new();
}

bool cpus_pin(pid_t thread G_GNUC_UNUSED, int cpu G_GNUC_UNUSED)
{
    return false;
}

bool cpus_unpin(pid_t thread G_GNUC_UNUSED)
{
    return false;
}

static int current_cpu(void)
{
    return -1;
}

#endif

GArray *cpus_usable(void)
{
    static int can_pin = -1; /* a sandbox may refuse; asked before anything is pinned */
    if (can_pin < 0)
        can_pin = cpus_unpin(0);
    return can_pin ? cpus_allowed() : cpulist_new();
}

static void add_quiet_cpu(GArray *chosen, const GArray *wanted, const GArray *allowed, bool search)
{
    g_autoptr(GArray) candidates = cpulist_new();
    for (guint i = 0; i < wanted->len; i++)
        if (cpulist_has(allowed, g_array_index(wanted, int, i)))
            g_array_append_val(candidates, g_array_index(wanted, int, i));
    if (candidates->len) {
        int cpu = quiet_cpu(candidates, current_cpu(), search);
        g_array_append_val(chosen, cpu);
    }
}

static GArray *choose_by_kind(const GArray *allowed, guint most, bool search, GError **error)
{
    const GPtrArray *kinds = kinds_read(error);
    if (!kinds)
        return NULL;
    GArray *chosen = cpulist_new();
    for (guint i = 0; i < kinds->len && chosen->len < most; i++) {
        const struct cpu_kind *kind = kinds->pdata[i];
        if (kind->ranked || most > 1) /* else none is known to be the fastest */
            add_quiet_cpu(chosen, kind->by_speed, allowed, search);
    }
    if (!chosen->len)
        add_quiet_cpu(chosen, allowed, allowed, search);
    return chosen;
}

static bool are_allowed(const GArray *cpus, const GArray *allowed, GError **error)
{
    for (guint i = 0; i < cpus->len; i++) {
        int cpu = g_array_index(cpus, int, i);
        if (!cpulist_has(allowed, cpu)) {
            g_autofree char *list = cpulist_text(allowed);
            return fail(error, EXIT_USAGE,
                        "--cpu: CPU %d is outside the affinity mask, which is %s", cpu, list);
        }
    }
    return true;
}

GArray *cpus_parse(const char *request, const GArray *usable, GError **error)
{
    g_autoptr(GArray) cpus = usable->len ? cpulist_parse(request) : NULL;
    if (!usable->len)
        fail(error, EXIT_USAGE, "--cpu: threads can't be pinned on this system");
    else if (!cpus)
        fail(error, EXIT_USAGE,
             "--cpu takes CPU numbers below %d (2, or 2,10, or 0-3) or `kinds`, not '%s'",
             MOST_CPUS, request);
    return cpus && are_allowed(cpus, usable, error) ? g_steal_pointer(&cpus) : NULL;
}

static GArray *choose(const char *request, bool search, GError **error)
{
    g_autoptr(GArray) usable = cpus_usable();
    if (!request)
        return usable->len ? choose_by_kind(usable, 1, search, error) : cpulist_new();
    if (usable->len && g_ascii_strcasecmp(request, "kinds") == 0)
        return choose_by_kind(usable, G_MAXUINT, search, error);
    return cpus_parse(request, usable, error);
}

GArray *cpus_choose(const char *request, GError **error)
{
    return choose(request, true, error);
}

GArray *cpus_choose_without_search(const char *request, GError **error)
{
    return choose(request, false, error);
}
