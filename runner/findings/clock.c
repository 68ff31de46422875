/* A clock is read by a system call. */
#include "findings/kind.h"

enum { CPU_CLOCK = 2, THREAD_CLOCK = 3 };

static void see(const struct seen *seen)
{
    if (seen->row->kind != SYSCALL_CLOCK || seen->result->failure)
        return;
    int32_t id = sysent_argument(seen->row, 'c') < 0 ? 0 : (int32_t)seen->result->arguments[0];
    struct saving saving = seen->cost;
    saving.amount = id == CPU_CLOCK || id == THREAD_CLOCK || id < 0;
    add_clue(seen, seen->site, NULL, saving);
}

static bool holds(const struct site *site, const struct file *file, const struct saving *saving)
{
    (void)file, (void)saving;
    return !site->stack || !site->stack->is_runtimes;
}

/* The vDSO can't answer for those. */
static bool is_of_cpu_time(const struct evidence *evidence)
{
    return evidence->all.amount > evidence->all.times / 2;
}

static char *describe(const struct evidence *evidence)
{
    return g_strdup_printf("enters the kernel %s times to read %s clock (%s)",
                           figure_whole(evidence->all.times).text,
                           is_of_cpu_time(evidence) ? "a CPU-time" : "the", evidence->syscall);
}

static const char *remedy(const struct evidence *evidence)
{
    if (!is_of_cpu_time(evidence))
        return "read it through the C library, which uses the vDSO; if it does already, see the "
               "clock source in callcost env";
    return evidence->maker == MADE_BY_USER
               ? "where elapsed time will do, read the monotonic clock, "
                 "which needs no system call"
               : NULL;
}

const struct kind clock_kind = {.code = "clock",
                                .least_times = 50,
                                .by_syscall = true,
                                .see = see,
                                .holds = holds,
                                .describe = describe,
                                .remedy = remedy};
