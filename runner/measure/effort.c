#include "measure/effort.h"

#include "base/clock.h"

/* Each batch finds the caches as the one before left them, so the more code a call may run, and the
 * more processes take turns, the longer it has to be. */
static const struct effort native = {.is_bare_loop = true,
                                     .checks_answer = true,
                                     .batch_ns = 40 * NS_PER_US,
                                     .helped_batch_ns = 8 * NS_PER_MS,
                                     .least_batches = 5,
                                     .stretch_ns = 50 * NS_PER_US,
                                     .stretch_batches = 5,
                                     .most_batches = 10,
                                     .precision = 0.1,
                                     .watch = &builtin_watch,
                                     .vdso_watch = &builtin_vdso_watch};

static const struct effort guest = {.checks_answer = true,
                                    .warms_every_round = true,
                                    .batch_ns = 200 * NS_PER_US,
                                    .helped_batch_ns = 8 * NS_PER_MS,
                                    .least_batches = 8,
                                    .stretch_ns = 400 * NS_PER_US,
                                    .stretch_batches = 8,
                                    .most_batches = 64,
                                    .precision = 0.05,
                                    .watch = &builtin_watch,
                                    .vdso_watch = &builtin_vdso_watch};

static const struct effort users = {.is_isolated = true,
                                    .may_hand_over = true,
                                    .may_keep_memory = true,
                                    .diagnoses = true,
                                    .warms_every_round = true,
                                    .batch_ns = NS_PER_MS,
                                    .helped_batch_ns = 24 * NS_PER_MS,
                                    .least_batches = 16,
                                    .stretch_ns = 4 * NS_PER_MS,
                                    .stretch_batches = 16,
                                    .most_batches = 400,
                                    .precision = 0.02,
                                    .trial_calls = 2000,
                                    .watch = &users_watch,
                                    .vdso_watch = &users_vdso_watch};

/* Their calls may take microseconds without a system call. */
static const struct watch_effort isolated_watch = {
    .busy_calls = 32, .quiet_calls = 1 << 10, .occasions = 8, .least_calls = 1 << 8};
static const struct watch_effort slow_watch = {.busy_calls = 4, .quiet_calls = 4, .least_calls = 2};

struct effort effort_of(const struct probe *probe)
{
    if (probe->users)
        return users;
    struct effort effort = probe->program && !probe->program->is_native ? guest : native;
    const struct topic *topic = probe->topic;
    if (topic && topic->is_isolated) {
        effort = guest;
        effort.is_isolated = effort.may_hand_over = true;
        effort.watch = &isolated_watch;
    }
    effort.replays_warm_up = probe->program && probe->program->warmup_calls > 0;
    if (topic && topic->buffered)
        effort.watch = &buffered_watch;
    if (topic && topic->is_slow)
        effort.watch = effort.vdso_watch = &slow_watch;
    return effort;
}

/* A batch begins with its helpers asleep and their CPUs idle, which takes a good part of a
 * millisecond to undo. And threads that share a lock, as Python's do, only begin to compete for it
 * after 5 ms. So the batches are long and few. */
void effort_allow_for_helpers(struct effort *effort)
{
    enum { LEAST_BATCHES = 3 };
    double budget_ns = effort->batch_ns * effort->most_batches;
    effort->may_hand_over = effort->warms_every_round = true;
    effort->batch_ns = effort->helped_batch_ns;
    effort->least_batches = LEAST_BATCHES;
    effort->most_batches = MAX((unsigned)(budget_ns / effort->batch_ns), 2 * LEAST_BATCHES);
}
