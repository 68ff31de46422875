/* A thread asks again for its pid, its user, its current folder or the like. */
#include "findings/kind.h"

static void see(const struct seen *seen)
{
    /* Between sleeps, the parent is being watched: see polling.c. */
    bool is_same = seen->repetition == ANSWER_SAME ||
                   (seen->repetition == ANSWER_SAME_AFTER_SLEEP && !asks_for_parent(seen));
    if (seen->row->kind == SYSCALL_CONSTANT && is_same)
        add_clue(seen, seen->site, NULL, seen->cost);
}

static bool holds(const struct site *site, const struct file *file, const struct saving *saving)
{
    (void)file, (void)saving;
    return !site->stack || !site->stack->is_runtimes;
}

static char *describe(const struct evidence *evidence)
{
    if (evidence->all.times >= evidence->made - 1)
        return g_strdup_printf("calls %s %s times, and the answer stays the same",
                               evidence->syscall, figure_whole(evidence->made).text);
    return g_strdup_printf("calls %s %s times, and %s times the answer is that of the time before",
                           evidence->syscall, figure_whole(evidence->made).text,
                           figure_whole(evidence->all.times).text);
}

/* A package asks in order to notice a fork or a change of user. */
static const char *remedy(const struct evidence *evidence)
{
    if (evidence->maker != MADE_BY_USER)
        return NULL;
    return g_str_equal(evidence->syscall, "getppid")
               ? PARENT_REMEDY
               : "keep the answer until the program forks or changes it";
}

const struct kind constant_kind = {.code = "repeated",
                                   .least_times = 50,
                                   .by_syscall = true,
                                   .see = see,
                                   .holds = holds,
                                   .describe = describe,
                                   .remedy = remedy};
