#include "measure/watch/findings.h"

#include "count/effort.h"
#include "findings/finder.h"
#include "measure/code.h"
#include "trace/paths.h"
#include "trace/syscall.h"
#include "trace/thread.h"

#include <math.h>

enum { MOST_CALLS = 100 };

static double affordable_calls(const struct watch *watch)
{
    double calls = 1;
    for (guint i = 0; i < watch->windows->len; i++) {
        const struct window *window = watch->windows->pdata[i];
        calls = fmax(calls, floor(WATCH_BUDGET_NS / window->duration_ns * window->calls));
    }
    return fmin(calls, MOST_CALLS);
}

/* Leaves out those whose system call the result doesn't have. */
static void point_into(GPtrArray *resolved, const GPtrArray *sites)
{
    for (guint i = resolved->len; i-- > 0;) {
        struct resolved_site *part = resolved->pdata[i];
        int best = 0;
        for (guint k = 0; k < sites->len; k++) {
            const struct site *site = sites->pdata[k];
            int likeness = site->syscall != part->site.syscall                             ? 0
                           : site->stack == part->site.stack                               ? 3
                           : stack_nearest(site->stack) == stack_nearest(part->site.stack) ? 2
                                                                                           : 1;
            part->merged_into = likeness > best ? k : part->merged_into;
            best = MAX(best, likeness);
        }
        if (best == 0)
            g_ptr_array_remove_index(resolved, i);
    }
}

GPtrArray *watch_for_findings(struct watcher *watcher, const struct watch *watch,
                              const GPtrArray *sites, const struct resolver *resolver)
{
    if (sites->len == 0)
        return wastes_new();
    struct lookups *lookups = &watcher->ledger.lookups, before = *lookups;
    lookups->lock = code_lock_of;
    lookups->sockets = sockets_new();
    lookups->names_paths = event_names_paths;
    lookups->is_on_stream = event_is_on_stream;
    lookups->folder = thread_folder;
    struct window *window = window_new(affordable_calls(watch));
    watcher->finder = finder_new(window, lookups->sockets);
    watcher->caller.only_calls = false;
    GPtrArray *wastes = NULL;
    if (!watcher->is_swamped && watcher_call(watcher, window, false) && !watcher->is_swamped) {
        g_autoptr(GPtrArray) resolved = sites_resolve(&window, 1, resolver);
        point_into(resolved, sites);
        wastes = finder_conclude(watcher->finder, resolved, NULL, resolver, syscall_entry_ns());
    }
    g_clear_pointer(&watcher->finder, finder_free);
    window_free(window);
    sockets_free(lookups->sockets);
    *lookups = before;
    return wastes;
}
