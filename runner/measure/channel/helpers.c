#include "measure/channel/helpers.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/procfs.h"
#include "machine/cpus.h"
#include "measure/channel/channel.h"

#include <math.h>
#include <stdlib.h>

void helpers_seen_clear(struct helpers_seen *seen)
{
    g_clear_pointer(&seen->descendants, g_array_unref);
}

double helpers_ran_between(const struct helpers_account *before,
                           const struct helpers_account *after)
{
    return after->children_faults != before->children_faults
               ? INFINITY
               : fmax(after->least_ns - before->most_ns, 0);
}

unsigned helpers_spread(pid_t thread, bool to_all, int cpu)
{
    if (!to_all || !cpus_unpin(thread)) {
        cpus_pin(thread, cpu);
        return 1;
    }
    g_autoptr(GArray) allowed = cpus_allowed();
    return allowed->len;
}

static bool read_account(struct channel *channel, struct helpers_account *account)
{
    struct schedule before;
    struct schedule after;
    double unused = 0;
    if (!channel->look(channel, &unused, &before))
        return false;
    thread_read_helpers(channel->pid, &before);
    if (!channel->look(channel, &unused, &after))
        return false;
    double all_ns = before.process_ran_ns;
    const GArray *descendants = channel->seen.descendants;
    for (guint i = 0; descendants && i < descendants->len; i++)
        all_ns += fmax(thread_process_ran_ns(g_array_index(descendants, pid_t, i)), 0);
    *account = (struct helpers_account){all_ns - after.ran_ns, all_ns - before.ran_ns,
                                        before.children_faults};
    return true;
}

static enum helpers_state state_of(pid_t process, pid_t thread)
{
    char state = thread_read_place(process, thread).state;
    return state == 'R' ? HELPERS_RUNNING : state == 'D' ? HELPERS_AT_DISK : HELPERS_ASLEEP;
}

static enum helpers_state search(struct channel *channel, pid_t process, enum helpers_state found)
{
    struct helpers_seen *seen = &channel->seen;
    g_autoptr(GArray) threads = procfs_ids(process, "task");
    for (guint i = 0; i < threads->len; i++) {
        pid_t thread = g_array_index(threads, pid_t, i);
        if (found == HELPERS_ASLEEP && thread != channel->thread) {
            found = state_of(process, thread);
            seen->awake_in = process;
            seen->awake = found == HELPERS_ASLEEP ? 0 : thread;
        }
        procfs_add_children(seen->descendants, process, thread);
    }
    return found;
}

static enum helpers_state read_state(struct channel *channel)
{
    struct helpers_seen *seen = &channel->seen;
    enum helpers_state found = seen->awake && seen->awake != channel->thread
                                   ? state_of(seen->awake_in, seen->awake)
                                   : HELPERS_ASLEEP;
    if (found != HELPERS_ASLEEP)
        return found;
    helpers_seen_clear(seen);
    seen->descendants = g_array_new(FALSE, FALSE, sizeof(pid_t));
    found = search(channel, channel->pid, found);
    for (guint i = 0; i < seen->descendants->len; i++)
        found = search(channel, g_array_index(seen->descendants, pid_t, i), found);
    return found;
}

static void nap(double ns)
{
    g_usleep((gulong)(ns / NS_PER_US));
    cleanup_if_interrupted();
}

const struct helpers_access helpers_in_proc = {read_account, read_state, nap};
