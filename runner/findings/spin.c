/* A loop keeps a CPU busy with a descriptor, and moves no data: a poll returns it at once again and
 * again, it is read on after its end, or it is asked without a pause until data comes. A child can
 * be asked like that too. */
#include "base/clock.h"
#include "findings/kind.h"

enum { LEAST_ROUNDS = 20 };
/* A loop that does more between two looks has work, and only glances at its descriptor. */
#define MOST_WORK_NS (20 * NS_PER_US)

/* Less may be the error in the time of a thread that was only preempted. */
#define SLEPT_NS (100 * NS_PER_US)

/* A thread's calls since it last got anywhere. */
struct spin {
    const struct raw_site *site;
    const struct file *file;
    bool is_ready, has_hung_up;
    double rounds, calls, user_ns, began_ns, last_ns;
};

/* It lasts until something else happens, so it would take as long without tracing. The amount
 * is above 0 for a descriptor that is ready, and below for one that has hung up. */
static void add_spin(const struct seen *seen, const struct spin *spin)
{
    double ns = spin->last_ns - spin->began_ns;
    struct saving saving = {spin->rounds,
                            spin->calls,
                            0,
                            ns,
                            spin->rounds * (spin->has_hung_up ? -1 : spin->is_ready),
                            0};
    add_clue(seen, spin->site, spin->file, saving);
}

static bool does_nothing_else(const struct spin *spin)
{
    return spin->rounds >= LEAST_ROUNDS && spin->user_ns < spin->rounds * MOST_WORK_NS;
}

static void end(const struct seen *seen)
{
    struct spin *spin = STATE(seen, OF_THREAD, struct spin);
    if (spin->is_ready ? spin->rounds >= LEAST_ROUNDS
                       : spin->has_hung_up && does_nothing_else(spin))
        add_spin(seen, spin);
    *spin = (struct spin){0};
}

static void see_ready(const struct seen *seen, struct spin *spin)
{
    if (!spin->is_ready)
        *spin = (struct spin){.site = seen->site, .is_ready = true};
    if (++spin->rounds != LEAST_ROUNDS)
        return;
    /* A loop that only glances would not sleep without this descriptor either. */
    if (!inspect_would_wait(seen->result)) {
        *spin = (struct spin){0};
        return;
    }
    g_autofree char *path = inspect_ready(seen->result, seen->sockets, &spin->has_hung_up);
    spin->file = path ? seen_file(seen, path) : NULL;
}

static bool reaps(const char *syscall)
{
    return g_str_equal(syscall, "wait4"); /* the result of waitid doesn't tell what it found */
}

static void see(const struct seen *seen)
{
    const struct event *result = seen->result;
    struct spin *spin = STATE(seen, OF_THREAD, struct spin);
    enum syscall_kind kind = seen->row->kind;
    bool polls = kind == SYSCALL_POLLS && !result->failure;
    bool looks = polls || (kind == SYSCALL_AWAITS_CHILD && reaps(result->name));
    bool moves = is_transfer(seen, false) || is_transfer(seen, true) || kind == SYSCALL_ACCEPTS;
    bool is_at_end = seen->file && is_transfer(seen, false) && result->result == 0;
    bool has_hung_up =
        is_at_end && (path_is_socket(seen->file->path) || g_str_equal(seen->file->path, "pipe"));
    bool finds_nothing =
        looks ? result->result == 0 && (seen->file || !polls)
              : is_at_end || (seen->file && moves && !g_strcmp0(result->failure, "EAGAIN"));
    bool is_idle = polls || finds_nothing || kind == SYSCALL_CLOCK || kind == SYSCALL_YIELDS ||
                   kind == SYSCALL_CONSTANT || (moves && result->result <= 0);
    bool has_waited_for_it = !spin->is_ready && !spin->has_hung_up && seen->file == spin->file &&
                             (has_hung_up || ((looks || moves) && result->result > 0)) &&
                             does_nothing_else(spin);
    if (has_waited_for_it)
        add_spin(seen, spin);
    if (has_waited_for_it || !is_idle || seen->blocked_ns > SLEPT_NS ||
        (polls && !result->result && spin->is_ready)) {
        end(seen);
        return;
    }
    if (polls && result->result > 0) {
        see_ready(seen, spin);
    } else if (finds_nothing && !spin->is_ready) {
        if (spin->rounds == 0 || spin->file != seen->file || spin->has_hung_up != has_hung_up)
            *spin = (struct spin){.site = seen->site, .file = seen->file};
        spin->has_hung_up = has_hung_up;
        spin->rounds++;
    }
    if (spin->rounds == 0)
        return;
    if (spin->calls++ == 0)
        spin->began_ns = result->at_ns;
    spin->user_ns += seen->user_ns;
    spin->last_ns = result->at_ns;
}

static char *describe(const struct evidence *evidence)
{
    const char *path = evidence->path             ? evidence->path
                       : reaps(evidence->syscall) ? "a child"
                                                  : "a descriptor";
    const char *state = evidence->of_path.amount < 0 ? " that has hung up" : "";
    struct figure times = figure_whole(evidence->of_path.times);
    if (evidence->of_path.amount == 0 || sysent_of(evidence->syscall)->kind != SYSCALL_POLLS)
        return g_strdup_printf("spins on %s%s%s: %s finds nothing %s times, without a pause", path,
                               state, evidence->others, evidence->syscall, times.text);
    return g_strdup_printf("spins on %s%s%s: %s returns it at once %s times, and no data moves",
                           path, state, evidence->others, evidence->syscall, times.text);
}

static const char *remedy(const struct evidence *evidence)
{
    if (evidence->of_path.amount == 0 && evidence->maker != MADE_BY_USER)
        return NULL;
    if (reaps(evidence->syscall))
        return "where the loop has nothing else to do, wait for the child without WNOHANG";
    if (evidence->of_path.amount == 0)
        return "where the loop has nothing else to do, wait until it is ready: in poll, or for a "
               "file by inotify";
    return evidence->of_path.amount < 0
               ? "stop asking a descriptor once it has hung up and all of its data is read"
               : "watch a descriptor only for the events that the loop is going to serve";
}

const struct kind spin_kind = {.code = "spin",
                               .least_times = 100,
                               .see = see,
                               .end = end,
                               .describe = describe,
                               .remedy = remedy};
