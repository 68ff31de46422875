/* Threads or processes wait for a lock. A futex is taken for one if a thread that waits for it also
 * wakes others from it; one that only carries a signal is woken by some threads and awaited by
 * others. So is a barrier's by both, but its value counts the rounds. */
#include "base/clock.h"
#include "findings/kind.h"

enum { REMEMBERED = 8, VALUE = 2 };
/* A lock that is waited for is in one of a few states, or has a flag beside its owner or count. */
enum { HIGHEST_STATE = 3, LOWEST_FLAG = 1 << 30 };
/* A shorter wait may come of tracing alone. */
#define LEAST_WAIT_NS NS_PER_MS

/* What one thread has done with a futex. */
struct futex {
    uint64_t address;
    bool has_woken;
    unsigned sleeps;
    uint32_t value; /* that the last of those was on */
    bool has_risen, has_fallen;

    /* Of the waits that are no clues yet. */
    const struct raw_site *site;
    const struct file *file;
    struct saving waits;
};

struct futexes {
    struct futex of[REMEMBERED];
    unsigned next;
};

static void judge(const struct seen *seen, struct futex *futex)
{
    bool counts_rounds = futex->has_risen && !futex->has_fallen;
    if (!futex->has_woken || counts_rounds || futex->waits.times == 0)
        return;
    add_clue(seen, futex->site, futex->file, futex->waits);
    futex->waits = (struct saving){0};
}

static void end(const struct seen *seen)
{
    struct futexes *futexes = STATE(seen, OF_THREAD, struct futexes);
    for (size_t i = 0; i < REMEMBERED; i++)
        judge(seen, &futexes->of[i]);
}

static void see_sleep(const struct seen *seen, struct futex *futex)
{
    uint32_t value = (uint32_t)seen->result->arguments[VALUE];
    if (futex->sleeps++ > 0) {
        futex->has_risen |= value > futex->value;
        futex->has_fallen |= value < futex->value;
    }
    futex->has_risen |= value > HIGHEST_STATE && value < LOWEST_FLAG;
    futex->value = value;
}

static struct futex *futex_of(const struct seen *seen)
{
    struct futexes *futexes = STATE(seen, OF_THREAD, struct futexes);
    uint64_t address = seen->result->arguments[0];
    for (size_t i = 0; i < REMEMBERED; i++)
        if (futexes->of[i].address == address)
            return &futexes->of[i];
    struct futex *futex = &futexes->of[futexes->next++ % REMEMBERED];
    judge(seen, futex);
    *futex = (struct futex){.address = address};
    return futex;
}

static void see(const struct seen *seen)
{
    bool is_futex = seen->row->kind == SYSCALL_FUTEX && sysent_argument(seen->row, 'f') == 1;
    double waited_ns = seen->blocked_ns - seen->held_ns;
    struct saving wait = {1, is_futex, seen->cost.kernel_ns, waited_ns, waited_ns, 0};
    bool has_waited = waited_ns >= LEAST_WAIT_NS && !seen->result->failure;
    if (seen->takes_lock && has_waited)
        add_clue(seen, seen->site, seen->file, wait);
    has_waited &= !seen->result->only_wakes;
    if (!is_futex)
        return;
    struct futex *futex = futex_of(seen);
    futex->has_woken |= seen->result->only_wakes;
    if (!seen->result->only_wakes)
        see_sleep(seen, futex);
    if (has_waited) {
        if (futex->sleeps > 1 && futex->site != seen->site)
            judge(seen, futex);
        futex->site = seen->site;
        futex->file = seen->file;
        saving_add(&futex->waits, wait);
    }
    if (futex->sleeps > 1)
        judge(seen, futex);
}

/* An interpreter's own lock is made of one, and no line of the user's takes it. */
static bool is_condition(const struct stack_node *stack)
{
    for (; stack && stack->frame->author == AUTHOR_STANDARD; stack = stack->caller)
        if (stack->frame->function && strstr(stack->frame->function, "pthread_cond_"))
            return true;
    return false;
}

static bool holds(const struct site *site, const struct file *file, const struct saving *saving)
{
    (void)file, (void)saving;
    return !site->is_idle && (!site->stack || !site->stack->is_runtimes) &&
           !is_condition(site->stack);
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
    return evidence->maker == MADE_BY_USER ? "move the work that doesn't need the lock outside it"
                                           : NULL;
}

const struct kind lock_kind = {.code = "lock",
                               .least_times = 1,
                               .by_file = true,
                               .see = see,
                               .end = end,
                               .holds = holds,
                               .describe = describe,
                               .remedy = remedy};
