#include "count/unsteady.h"

#include "report/nearest.h"
#include "report/steady.h"
#include "trace/event.h"

#include <math.h>

static bool is_stream(const struct file *file)
{
    return file->is_stream || g_str_equal(file->path, "pipe") || path_is_socket(file->path);
}

static bool is_steady_on(const struct resolved_site *resolved, const struct file *file,
                         bool ran_alone)
{
    const char *path = file->path;
    enum purpose purpose = purpose_of(resolved->raw->name);
    /* Runtimes and allocators look at the kernel's state as threads come and memory grows. */
    if (g_str_has_prefix(path, "/proc/") || g_str_has_prefix(path, "/sys/"))
        return ran_alone;
    if (g_str_has_prefix(path, "anon_inode:")) /* events, timers and signals */
        return purpose == FOR_THE_PROGRAM;
    if (!is_stream(file))
        return true;
    /* A read takes what has come so far, and a library's write may only wake another thread. */
    const struct source_line *nearest = stack_nearest(stack_own(resolved->site.stack));
    if (purpose != FOR_THE_PROGRAM)
        return purpose != FOR_TAKING && (ran_alone || (nearest && frame_is_own(nearest)));
    /* Which end finishes first decides who drains a stream and closes it. */
    const char *name = resolved->raw->name;
    return ran_alone || !(g_str_equal(path, "pipe") || g_str_equal(name, "close") ||
                          g_str_equal(name, "shutdown"));
}

double site_unsteady(const struct resolved_site *resolved, bool ran_alone)
{
    const struct raw_site *site = resolved->raw;
    unsigned evidence = raw_site_unreadable(site) > 0 ? 0 : HAS_STACKS;
    if (!name_can_be_steady(site->name, evidence | (ran_alone ? RAN_ALONE : 0)) ||
        site->is_runtimes)
        return site->count;
    /* One that found nothing to do, or was interrupted, is made again. */
    double again = tally_get(&site->errors, "EAGAIN") + tally_get(&site->errors, "EINTR");
    /* A child closes all descriptors up to the highest that some thread had open just then. */
    double by_path = ran_alone ? 0 : tally_get(&site->errors, "EBADF");
    for (const struct file_use *use = site->uses; use; use = use->next)
        by_path += is_steady_on(resolved, use->file, ran_alone) ? 0 : use->count;
    return fmin(fmax(again, by_path), site->count);
}
