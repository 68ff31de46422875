#include "count/sites.h"

#include "count/attribution.h"
#include "report/grouping.h"
#include "report/nearest.h"

#include <math.h>
#include <string.h>

enum { MOST_OF_RUNTIME = 5, MOST_SLOW = 20 };

/* Leaves out the worker's own frames, which its marker has too. */
static size_t depth_within_call(const struct stack *stack, const struct stack *marker)
{
    size_t shared = 0;
    while (marker && shared + 1 < MIN(stack->depth, marker->depth) &&
           stack->frames[stack->depth - 1 - shared] == marker->frames[marker->depth - 1 - shared])
        shared++;
    return stack->depth - shared;
}

static const struct stack_node *described(const struct stack *stack, const struct stack *marker,
                                          const struct resolver *resolver)
{
    if (!stack)
        return NULL;
    g_autoptr(GArray) lines =
        g_array_sized_new(FALSE, FALSE, sizeof(struct source_line), (guint)stack->whole_depth);
    resolver->describe(resolver->data, stack, depth_within_call(stack, marker), lines);
    return stack_of_lines(lines);
}

/* How the work was handed over says nothing, so it begins with what the nearest line called. Many
 * sites share one, which `known` keeps. */
static const struct stack_node *handed_over(const struct stack *stack, enum handover handover,
                                            const struct window *window,
                                            const struct resolver *resolver, GHashTable *known)
{
    const struct stack_node *whole = g_hash_table_lookup(known, stack);
    if (!whole && stack) {
        whole = described(stack, window->marker, resolver);
        g_hash_table_insert(known, (void *)stack, (void *)whole);
    }
    const struct stack_node *callee = stack_callee(whole);
    return stack_marked(callee ? callee : whole, handover);
}

static void resolve(const struct window *window, const struct raw_site *raw,
                    const struct resolver *resolver, GHashTable *known, GPtrArray *resolved)
{
    const struct stack_node *own =
        described(raw->stack, raw->origin == IN_CALLS ? window->marker : NULL, resolver);
    const struct stack_node *asked =
        handed_over(raw->handovers.asked, HANDOVER_ASKED, window, resolver, known);
    const struct stack_node *started =
        handed_over(raw->handovers.started, HANDOVER_STARTED, window, resolver, known);
    struct resolved_site part = {.site = {.syscall = raw->name,
                                          .program = raw->program,
                                          .stack = stack_continued(own, asked),
                                          .kernel_ns = window->is_timed ? raw->kernel_ns : NAN,
                                          .blocked_ns = window->is_timed ? raw->blocked_ns : NAN,
                                          .is_idle = raw->is_idle,
                                          .timeouts = NAN},
                                 .raw = raw,
                                 .started =
                                     started && frame_is_own(started->nearest) ? started : NULL};
    double caused = raw->thread ? raw->caused : raw->count; /* a command caused all of its own */
    const double counts[] = {raw->is_for_either ? 0 : caused, raw->count - caused};
    const enum whose owners[] = {whose_of(raw), WHOSE_RUNTIME};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        part.site.per_call = counts[i];
        part.site.whose = owners[i];
        /* One that never came back has no count, but it has its time. A fork may lack both. */
        if (counts[i] > 0 || (i == 0 && (part.site.blocked_ns > 0 || raw->starts_programs)))
            g_ptr_array_add(resolved, g_memdup2(&part, sizeof part));
    }
}

GPtrArray *sites_resolve(struct window *const *windows, size_t count,
                         const struct resolver *resolver)
{
    GPtrArray *resolved = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        for (guint k = 0; k < windows[i]->sites->len; k++)
            resolve(windows[i], windows[i]->sites->pdata[k], resolver, known, resolved);
    return resolved;
}

/* By path, since each window has files of its own, and so that every run has one order. */
static guint hash_file(const void *file)
{
    return g_str_hash(((const struct file *)file)->path);
}

static gboolean same_file(const void *a, const void *b)
{
    return a == b || g_str_equal(((const struct file *)a)->path, ((const struct file *)b)->path);
}

GHashTable *sites_uses(const GPtrArray *resolved)
{
    GHashTable *sums = g_hash_table_new_full(hash_file, same_file, NULL, g_free);
    for (guint i = 0; i < resolved->len; i++) {
        const struct resolved_site *part = resolved->pdata[i];
        for (const struct file_use *use = part->raw->uses; use; use = use->next) {
            struct file_use *sum = g_hash_table_lookup(sums, use->file);
            if (!sum) {
                g_hash_table_insert(sums, use->file, g_memdup2(use, sizeof *use));
                continue;
            }
            sum->count += use->count;
            sum->kernel_ns += use->kernel_ns;
            sum->blocked_ns += use->blocked_ns;
        }
    }
    return sums;
}

static int most_used_first(const void *a, const void *b)
{
    const struct file_use *x = *(struct file_use *const *)a, *y = *(struct file_use *const *)b;
    return x->count != y->count ? (x->count < y->count) - (x->count > y->count)
                                : strcmp(x->file->path, y->file->path);
}

/* A path that has most of the site's time in waits is listed, however rare. */
static void list_slow_path(const struct site *site, GPtrArray *uses)
{
    for (guint i = MOST_PATHS; i < uses->len; i++) {
        const struct file_use *use = uses->pdata[i];
        if (use->blocked_ns > (site->kernel_ns + site->blocked_ns) / 2) {
            g_ptr_array_insert(uses, MOST_PATHS - 1, g_ptr_array_steal_index(uses, i));
            return;
        }
    }
}

static void add_paths(struct site *site, const GPtrArray *resolved, const struct resolver *resolver)
{
    g_autoptr(GHashTable) sums = sites_uses(resolved);
    g_autoptr(GHashTable) folders = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums);
    for (void *sum; g_hash_table_iter_next(&each, NULL, &sum);) {
        const struct file *folder = ((struct file_use *)sum)->file->folder;
        g_ptr_array_add(uses, sum);
        g_hash_table_add(folders, (char *)(folder ? folder->path : ""));
    }
    g_ptr_array_sort(uses, most_used_first);
    list_slow_path(site, uses);
    if (uses->len > MOST_PATHS) {
        site->path_count = uses->len;
        site->folder_count = g_hash_table_size(folders);
        site->unlisted = g_ptr_array_new_with_free_func(g_free);
    }
    for (guint i = 0; i < uses->len; i++) {
        const char *path = ((struct file_use *)uses->pdata[i])->file->path;
        g_ptr_array_add(i < MOST_PATHS ? site->paths : site->unlisted,
                        g_strdup(resolver->shown ? resolver->shown(resolver->data, path) : path));
    }
    bool is_commands = !((const struct resolved_site *)resolved->pdata[0])->raw->thread;
    for (guint i = 0; is_commands && i < site->paths->len; i++) {
        const struct file_use *use = uses->pdata[i];
        bool is_timed = !isnan(site->kernel_ns);
        site_add_path_cost(site,
                           (struct path_cost){use->count, is_timed ? MAX(0, use->kernel_ns) : NAN,
                                              is_timed ? use->blocked_ns : NAN});
    }
}

static void add_site(GPtrArray *sites, const struct site_group *group, double calls,
                     const struct resolver *resolver)
{
    struct site *site = sites_add(sites, group->first->syscall, group->first->whose);
    site->program = group->first->program;
    site->stack = group->stack;
    site->per_call = group->count / calls;
    site->kernel_ns = group->kernel_ns;
    site->blocked_ns = group->blocked_ns + group->idle_ns;
    site->is_idle = group->first->is_idle;
    site->timeouts = 0;
    for (guint i = 0; i < group->sites->len; i++) {
        struct resolved_site *part = group->sites->pdata[i];
        const struct tally *errors = &part->raw->errors;
        part->merged = site;
        part->merged_into = sites->len - 1;
        site->unsteady += part->site.unsteady;
        site->timeouts += part->site.timeouts;
        site->is_abridged |= site->stack && site->stack != part->site.stack;
        for (size_t k = 0; k < errors->count; k++)
            tally_add(&site->errors, errors->entries[k].name,
                      errors->entries[k].amount * (part->site.per_call / part->raw->count));
    }
    tally_divide(&site->errors, calls);
    add_paths(site, group->sites, resolver);
}

/* Moves the largest groups that have a stack to `kept`, and returns the sites of the others.
 * However rare, one of the call's comes before any of the runtime's; and a slow one is kept too. */
static GPtrArray *keep_largest(GPtrArray *groups, unsigned most, double slow_ns, GPtrArray *kept)
{
    GPtrArray *rest = g_ptr_array_new();
    size_t frames = 0;
    for (int of_runtime = 0; of_runtime < 2; of_runtime++) {
        most = of_runtime ? MIN(most, MOST_OF_RUNTIME) : most;
        for (guint i = 0; i < groups->len; i++) {
            struct site_group *group = groups->pdata[i];
            if ((group->first->whose == WHOSE_RUNTIME) != of_runtime)
                continue;
            bool is_wanted = most > 0 || group->kernel_ns + group->blocked_ns > slow_ns;
            if (is_wanted && group->stack && frames + group->stack->depth <= MOST_FRAMES_OF_SITES) {
                most -= most > 0;
                frames += group->stack->depth;
                g_ptr_array_add(kept, group);
            } else {
                g_ptr_array_extend(rest, group->sites, NULL, NULL);
            }
        }
    }
    return rest;
}

static int largest_first(const void *a, const void *b)
{
    const struct site_group *x = *(struct site_group *const *)a,
                            *y = *(struct site_group *const *)b;
    if (x->count != y->count)
        return x->count < y->count ? 1 : -1;
    return (int)x->first->whose - (int)y->first->whose;
}

static GPtrArray *merge(const GPtrArray *resolved, struct site_limits limits, double calls,
                        const struct resolver *resolver)
{
    const unsigned key = BY_SYSCALL | BY_PROGRAM | BY_OWNER | BY_IDLE;
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_autoptr(GPtrArray) whole = sites_grouped(resolved, key | BY_STACK);
    g_autoptr(GPtrArray) smaller = keep_largest(whole, limits.whole, INFINITY, kept);
    g_autoptr(GPtrArray) abridged = sites_grouped(smaller, key | BY_ABRIDGED_STACK);
    g_autoptr(GPtrArray) all = sites_grouped(resolved, 0);
    const struct site_group *sum = all->len ? all->pdata[0] : NULL;
    double slow_ns = sum ? (sum->kernel_ns + sum->blocked_ns) / MOST_SLOW : NAN;
    g_autoptr(GPtrArray) smallest = keep_largest(abridged, limits.abridged, slow_ns, kept);
    g_autoptr(GPtrArray) by_name = sites_grouped(smallest, key);
    g_ptr_array_extend(kept, by_name, NULL, NULL);
    g_ptr_array_sort(kept, largest_first);
    GPtrArray *sites = sites_new();
    for (guint i = 0; i < kept->len; i++)
        add_site(sites, kept->pdata[i], calls, resolver);
    return sites;
}

GPtrArray *sites_merge(const GPtrArray *resolved, struct site_limits limits, double calls,
                       const struct resolver *resolver)
{
    g_autofree const struct stack_node **before = g_new(const struct stack_node *, resolved->len);
    for (guint i = 0; i < resolved->len; i++) {
        struct resolved_site *part = resolved->pdata[i];
        before[i] = part->site.stack;
        part->site.stack = stack_continued(before[i], limits.shows_starts ? part->started : NULL);
    }
    GPtrArray *sites = merge(resolved, limits, calls, resolver);
    for (guint i = 0; i < resolved->len; i++)
        ((struct resolved_site *)resolved->pdata[i])->site.stack = before[i];
    return sites;
}

static int longest_first(const void *a, const void *b)
{
    const struct site *x = *(struct site *const *)a, *y = *(struct site *const *)b;
    double x_ns = x->kernel_ns + x->blocked_ns, y_ns = y->kernel_ns + y->blocked_ns;
    return (x_ns < y_ns) - (x_ns > y_ns);
}

static void sites_into_samples(struct result *result)
{
    for (guint i = 0; i < result->sites->len; i++) {
        struct site *site = result->sites->pdata[i];
        site->samples = site->per_call;
        site->per_call = NAN;
    }
    g_ptr_array_sort(result->sites, longest_first);
    result_set_unknown(result, "syscalls", WHY_SAMPLED, NULL);
}

void sites_into_counts(struct result *result, bool are_samples)
{
    if (are_samples) {
        sites_into_samples(result);
        return;
    }
    struct syscalls *syscalls = result_new_syscalls(result);
    for (guint i = 0; i < result->sites->len; i++) {
        const struct site *site = result->sites->pdata[i];
        if (site->per_call > 0)
            tally_add(&syscalls->by_name, site->syscall, site->per_call);
        for (size_t k = 0; k < site->errors.count; k++) {
            const struct tally_entry *failure = &site->errors.entries[k];
            g_autofree char *name = g_strjoin(" ", site->syscall, failure->name, NULL);
            tally_add(&syscalls->errors, name, failure->amount);
        }
    }
    syscalls->calls = 1;
    syscalls->per_call = syscalls->events = tally_total(&syscalls->by_name);
    syscalls->total.per_call = syscalls->per_call;
    tally_merge(&syscalls->total.by_name, &syscalls->by_name);
    tally_merge(&syscalls->first_call, &syscalls->by_name);
    syscalls->errors_known = true;
    result->path = PATH_SYSCALL;
}
