/* Threads or processes wait for a lock. A futex is taken for one if a thread that waits for it also
 * wakes others from it; one that only carries a signal is woken by some threads and awaited by
 * others. A wait with a timeout may be a sleep, or for an interpreter's own lock. */
#include "base/clock.h"
#include "findings/kind.h"

enum { REMEMBERED = 8, TIMEOUT = 3 };
/* A shorter wait may come of tracing alone. */
#define LEAST_WAIT_NS NS_PER_MS

/* What one thread has done with a futex. */
struct futex {
    uint64_t address;
    bool has_woken;
    const struct raw_site *site; /* of the waits before that */
    struct saving waits;
};

struct futexes {
    struct futex of[REMEMBERED];
    unsigned next;
};

static struct futex *futex_of(const struct seen *seen)
{
    struct futexes *futexes = STATE(seen, OF_THREAD, struct futexes);
    uint64_t address = seen->result->arguments[0];
    for (size_t i = 0; i < REMEMBERED; i++)
        if (futexes->of[i].address == address)
            return &futexes->of[i];
    struct futex *futex = &futexes->of[futexes->next++ % REMEMBERED];
    *futex = (struct futex){.address = address};
    return futex;
}

static void see(const struct seen *seen)
{
    bool is_futex = seen->row->kind == SYSCALL_FUTEX && sysent_argument(seen->row, 'f') == 1;
    double waited_ns = seen->blocked_ns - seen->held_ns;
    struct saving wait = {1, is_futex, seen->cost.kernel_ns, waited_ns, waited_ns};
    bool has_waited = waited_ns >= LEAST_WAIT_NS && !seen->result->failure;
    if (seen->takes_lock && has_waited)
        add_clue(seen, seen->site, seen->file, wait);
    has_waited &= !seen->result->only_wakes && !seen->result->arguments[TIMEOUT];
    if (!is_futex || !(has_waited || seen->result->only_wakes))
        return;
    struct futex *futex = futex_of(seen);
    futex->has_woken |= seen->result->only_wakes;
    if (has_waited) {
        futex->site = seen->site;
        saving_add(&futex->waits, wait);
    }
    if (futex->has_woken && futex->waits.times > 0) {
        add_clue(seen, futex->site, seen->file, futex->waits);
        futex->waits = (struct saving){0};
    }
}

static bool holds(const struct site *site, const struct file *file, const struct saving *saving)
{
    (void)file, (void)saving;
    return !site->is_idle && (!site->stack || !site->stack->is_runtimes);
}

static char *describe(const struct evidence *evidence)
{
    const struct saving *waits = &evidence->all;
    bool is_futex = g_str_has_prefix(evidence->syscall, "futex");
    return g_strdup_printf("waits %s for %s%s, in %s wait%s", figure_duration(waits->amount).text,
                           !evidence->path ? "a lock"
                           : is_futex      ? "the lock "
                                           : "the lock on ",
                           evidence->path ? evidence->path : "", figure_whole(waits->times).text,
                           waits->times == 1 ? "" : "s");
}

static const char *remedy(const struct evidence *evidence)
{
    return evidence->maker == MADE_BY_USER
               ? "have its holders do outside the lock whatever doesn't need it"
               : NULL;
}

const struct kind lock_kind = {.code = "lock",
                               .least_times = 1,
                               .by_file = true,
                               .see = see,
                               .holds = holds,
                               .describe = describe,
                               .remedy = remedy};
