#include "report/steady.h"

#include "base/intern.h"

#include <math.h>

static const struct {
    enum purpose purpose;
    const char *names;
} purposes[] = {
    /* waits, and waking from them */
    {FOR_WAITING_OR_MEMORY,
     "futex futex_time64 futex_waitv futex_wait futex_wake futex_requeue sched_yield nanosleep"
     " clock_nanosleep clock_nanosleep_time64 pause poll ppoll ppoll_time64 select _newselect"
     " pselect6 pselect6_time64 epoll_wait epoll_pwait epoll_pwait2 io_getevents io_pgetevents"
     " io_uring_enter wait4 waitid waitpid restart_syscall sigreturn rt_sigreturn rt_sigsuspend"
     " rt_sigtimedwait rt_sigtimedwait_time64"},
    /* memory */
    {FOR_WAITING_OR_MEMORY, "brk mmap mmap2 munmap mremap mprotect pkey_mprotect madvise mincore"
                            " membarrier mbind get_mempolicy sysinfo"},
    /* clocks and timers, by which collectors and schedulers pace themselves */
    {FOR_WAITING_OR_MEMORY,
     "clock_gettime clock_gettime64 gettimeofday time times getrusage setitimer timer_settime"
     " timer_settime64 timerfd_settime timerfd_settime64"},
    /* Pools start threads as work comes, and each sets itself up. */
    {FOR_THREADS, "clone clone3 exit exit_group set_robust_list rseq set_thread_area arch_prctl"
                  " prctl sigaltstack gettid getcpu getrandom sched_getaffinity sched_setaffinity"
                  " sched_getparam sched_getscheduler"},
    /* Threads and children interrupt each other; a signal to a thread takes the process's id. */
    {FOR_THREADS, "getpid kill tkill tgkill rt_sigprocmask rt_sigaction epoll_ctl"},
    {FOR_TAKING, "read readv recv recvfrom recvmsg recvmmsg accept accept4 splice tee"},
    {FOR_GIVING, "write writev send sendto sendmsg sendmmsg sendfile sendfile64 vmsplice"},
};

enum purpose purpose_of(const char *interned)
{
    static GHashTable *by_name;
    if (!by_name) {
        by_name = g_hash_table_new(NULL, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(purposes); i++) {
            g_auto(GStrv) names = g_strsplit(purposes[i].names, " ", -1);
            for (char **name = names; *name; name++)
                g_hash_table_insert(by_name, (char *)intern(*name),
                                    GINT_TO_POINTER(purposes[i].purpose));
        }
    }
    return (enum purpose)GPOINTER_TO_INT(g_hash_table_lookup(by_name, interned));
}

bool name_can_be_steady(const char *interned, unsigned evidence)
{
    switch (purpose_of(interned)) {
    case FOR_WAITING_OR_MEMORY:
        return false;
    case FOR_THREADS:
        return evidence & RAN_ALONE;
    case FOR_TAKING:
    case FOR_GIVING:
        return evidence & (RAN_ALONE | HAS_STACKS);
    default:
        return true;
    }
}

unsigned steady_evidence(const struct result *result)
{
    unsigned evidence = result->command->threads == 1 ? RAN_ALONE : 0;
    for (guint i = 0; result->sites && i < result->sites->len; i++)
        if (((const struct site *)result->sites->pdata[i])->stack->len > 0)
            return evidence | HAS_STACKS;
    return evidence;
}

double site_steady(const struct site *site, unsigned evidence)
{
    if (!name_can_be_steady(site->syscall, evidence))
        return 0;
    return evidence & HAS_STACKS ? fmax(site->per_call - site->unsteady, 0) : site->per_call;
}

struct tally steady_counts(const struct result *result, unsigned evidence)
{
    g_autoptr(GHashTable) left_out = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; result->sites && i < result->sites->len; i++) {
        const struct site *site = result->sites->pdata[i];
        double *sum = g_hash_table_lookup(left_out, site->syscall);
        if (!sum)
            g_hash_table_insert(left_out, (char *)site->syscall, sum = g_new0(double, 1));
        *sum += site->per_call - site_steady(site, evidence);
    }
    struct tally steady = {0};
    const struct tally *all = &result->syscalls->by_name;
    for (size_t i = 0; i < all->count; i++) {
        const double *sum = g_hash_table_lookup(left_out, all->entries[i].name);
        double amount = all->entries[i].amount - (sum ? *sum : 0);
        if (amount > 0 && name_can_be_steady(all->entries[i].name, evidence))
            tally_append(&steady, all->entries[i].name, amount);
    }
    return steady;
}

void steady_derive(struct result *result)
{
    unsigned evidence = result->syscalls && result->command ? steady_evidence(result) : 0;
    if (evidence & HAS_STACKS)
        result->syscalls->steady = steady_counts(result, evidence);
}
