#include "trace/syscall.h"

#include "base/clock.h"
#include "base/intern.h"
#include "base/sysent.h"

#include <glib.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef CALLCOST_LINUX
#include <seccomp.h>
#endif

static const char *numbered(const char *prefix, int number)
{
    g_autofree char *name = g_strdup_printf("%s_%d", prefix, number);
    return intern(name);
}

static const char *look_up(uint32_t arch, int number)
{
    const struct sysent *row = sysent_numbered(number);
    if (row)
        return intern(row->name);
    char *known = NULL;
#ifdef CALLCOST_LINUX
    enum { URETPROBE = 335, UPROBE }; /* the only newer ones that are not on all architectures */
    if (arch == SCMP_ARCH_X86_64 && (number == URETPROBE || number == UPROBE))
        return intern(number == UPROBE ? "uprobe" : "uretprobe");
    if (number >= 0) /* libseccomp has negative numbers of its own */
        known = seccomp_syscall_resolve_num_arch(arch, number);
#endif
    (void)arch;
    const char *name = known ? intern(known) : numbered("syscall", number);
    free(known);
    return name;
}

const char *syscall_name(uint32_t arch, int number)
{
    /* libseccomp searches its table for each name, and this is asked at every stop. */
    static struct {
        uint32_t arch;
        int number;
        const char *name;
    } recent[512];
    size_t place = (unsigned)number % G_N_ELEMENTS(recent);
    if (!recent[place].name || recent[place].arch != arch || recent[place].number != number) {
        recent[place].arch = arch;
        recent[place].number = number;
        recent[place].name = look_up(arch, number);
    }
    return recent[place].name;
}

bool syscall_name_exists(const char *name)
{
#ifdef CALLCOST_LINUX
    /* Calls of other architectures resolve too, to negative numbers. */
    return sysent_of(name)->name || seccomp_syscall_resolve_name(name) != __NR_SCMP_ERROR ||
           (g_str_has_prefix(name, "syscall_") &&
            g_ascii_string_to_signed(name + strlen("syscall_"), 10, INT_MIN, INT_MAX, NULL, NULL));
#else
    (void)name;
    return true;
#endif
}

int syscall_number(const char *name)
{
#ifdef CALLCOST_LINUX
    return seccomp_syscall_resolve_name(name);
#else
    (void)name;
    return -1;
#endif
}

bool syscall_is_in_vdso(const char *name)
{
    return sysent_of(name)->traits & SYSCALL_IN_VDSO;
}

double syscall_entry_ns(void)
{
    enum { BATCHES = 8, CALLS = 200 };
    double least_ns = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        double started_ns = clock_now_ns();
        for (int i = 0; i < CALLS; i++)
            getppid();
        least_ns = fmin(least_ns, clock_now_ns() - started_ns);
    }
    return least_ns > 0 ? least_ns / CALLS : NAN;
}

const char *errno_name(int number)
{
#ifdef __GLIBC__
    if (strerrorname_np(number))
        return intern(strerrorname_np(number));
#endif
    return numbered("errno", number);
}
