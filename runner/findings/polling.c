/* A thread waits for a change by asking: between sleeps, or without a pause until it comes. */
#include "findings/kind.h"

enum { LEAST_POLLS = 9, MOST_CALLS_BETWEEN = 3 };

/* The same answer about one file, in quick succession. */
struct streak {
    const struct file *file;
    uint64_t last_call;
    struct saving saving;
    struct saving sleep; /* the thread's last, unless a question has followed it */
};

static void see(const struct seen *seen)
{
    if (seen->row->kind == SYSCALL_SLEEPS)
        STATE(seen, OF_THREAD, struct streak)->sleep =
            (struct saving){.calls = 1, .kernel_ns = seen->cost.kernel_ns};
    if (seen->repetition == ANSWER_NEW || (!seen->file && !asks_for_parent(seen)))
        return;
    struct streak *streak = STATE(seen, OF_THREAD, struct streak);
    if (streak->file != seen->file || seen->number - streak->last_call > MOST_CALLS_BETWEEN + 1 ||
        seen->repetition == ANSWER_SAME_AFTER_SLEEP)
        streak->saving = (struct saving){0};
    streak->file = seen->file;
    streak->last_call = seen->number;
    if (seen->repetition == ANSWER_SAME_AFTER_SLEEP) {
        saving_add(&streak->sleep, seen->cost);
        streak->sleep.amount = 1;
        add_clue(seen, seen->site, seen->file, streak->sleep);
    } else if (seen->repetition == ANSWER_SAME) {
        saving_add(&streak->saving, seen->cost);
    } else {
        if (streak->saving.times >= LEAST_POLLS)
            add_clue(seen, seen->site, seen->file, streak->saving);
        streak->saving = (struct saving){0};
    }
    streak->sleep = (struct saving){0};
}

static char *describe(const struct evidence *evidence)
{
    bool sleeps = evidence->of_path.amount > evidence->of_path.times / 2;
    return g_strdup_printf("polls %s %s times%s, %s", evidence->path ? evidence->path : "getppid",
                           figure_whole(evidence->made).text, evidence->others,
                           sleeps ? "with sleeps in between"
                                  : "without a pause, until the answer changes");
}

static const char *remedy(const struct evidence *evidence)
{
    if (evidence->maker != MADE_BY_USER)
        return NULL;
    return evidence->path
               ? "wait for the change with inotify, or on a pipe from the process that makes it"
               : PARENT_REMEDY;
}

const struct kind polling_kind = {.code = "polling",
                                  .least_times = LEAST_POLLS,
                                  .least_times_of_file = LEAST_POLLS,
                                  .by_syscall = true,
                                  .can_overlap = true,
                                  .see = see,
                                  .describe = describe,
                                  .remedy = remedy};
