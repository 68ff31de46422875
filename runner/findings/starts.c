/* One program is started again and again: with the same arguments, or for so little work that
 * starting it is most of the time. */
#include "findings/starts.h"

#include "base/clock.h"
#include "count/sites.h"

#include <math.h>

#define BRIEF_NS (3 * NS_PER_MS)

/* Of one process in one program, or of all that have ended in it. */
struct work {
    const char *program;
    bool is_start, is_fork;
    double calls, ran_ns;
};

struct start_costs {
    GHashTable *processes;
    GHashTable *programs[2]; /* that were run, and that were forked */
};

struct start_costs *start_costs_new(void)
{
    struct start_costs *costs = g_new(struct start_costs, 1);
    *costs = (struct start_costs){g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                  {g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                   g_hash_table_new_full(NULL, NULL, NULL, g_free)}};
    return costs;
}

void start_costs_free(struct start_costs *costs)
{
    g_hash_table_unref(costs->processes);
    g_hash_table_unref(costs->programs[false]);
    g_hash_table_unref(costs->programs[true]);
    g_free(costs);
}

static void end_work(struct start_costs *costs, const struct work *work)
{
    if (!work->is_start)
        return;
    GHashTable *programs = costs->programs[work->is_fork];
    struct work *sum = g_hash_table_lookup(programs, work->program);
    if (!sum)
        g_hash_table_insert(programs, (void *)work->program, sum = g_new0(struct work, 1));
    sum->calls += work->calls;
    sum->ran_ns += work->ran_ns;
}

void start_costs_follow(struct start_costs *costs, const struct event *event,
                        const struct raw_site *site)
{
    void *id = GINT_TO_POINTER(event->process);
    bool is_first_thread = event->thread == event->process;
    struct work *work = g_hash_table_lookup(costs->processes, id);
    if (!work && !is_first_thread)
        return;
    if (!work) {
        g_hash_table_insert(costs->processes, id, work = g_new(struct work, 1));
        *work = (struct work){.is_start = event->is_newborn, .is_fork = true};
    }
    if (event->kind == EVENT_EXEC && !work->is_fork) {
        end_work(costs, work);
        *work = (struct work){.is_start = true};
    }
    work->is_fork &= event->kind != EVENT_EXEC;
    work->ran_ns += event->ran_ns;
    work->calls += site != NULL;
    work->program = site ? site->program : work->program;
    if (event->kind == EVENT_END && is_first_thread) {
        end_work(costs, work);
        g_hash_table_remove(costs->processes, id);
    }
}

static double wall_of_all_ns(const GArray *starts, const struct start *like)
{
    double ns = 0;
    for (guint i = 0; i < starts->len; i++) {
        const struct start *start = &g_array_index(starts, struct start, i);
        ns +=
            start->program == like->program && start->is_fork == like->is_fork ? start->wall_ns : 0;
    }
    return ns;
}

static const struct resolved_site *site_of(const GPtrArray *resolved, const struct start *start)
{
    for (guint i = 0; i < resolved->len; i++) {
        const struct resolved_site *site = resolved->pdata[i];
        if ((int)site->merged_into == start->site)
            return site;
    }
    return NULL;
}

void start_costs_into_clues(const struct start_costs *costs, const struct seen *seen,
                            const GArray *starts, const GPtrArray *resolved)
{
    for (guint i = 0; i < starts->len; i++) {
        const struct start *start = &g_array_index(starts, struct start, i);
        const struct work *all =
            g_hash_table_lookup(costs->programs[start->is_fork], start->program);
        const struct resolved_site *site =
            all && start->program && start->count >= starts_kind.least_times
                ? site_of(resolved, start)
                : NULL;
        if (!site)
            continue;
        double share = start->wall_ns / wall_of_all_ns(starts, start) / start->count; /* of each */
        double each_ns = all->ran_ns * share;
        bool is_alike = start->alike > start->count / 2;
        if (!is_alike && !(each_ns < BRIEF_NS))
            continue;
        double times = is_alike ? start->alike : start->count;
        double fork_ns = site->raw->count > 0 ? site->raw->kernel_ns / site->raw->count : 0;
        g_autofree char *name =
            g_strconcat(start->is_fork ? "a copy of " : "", start->program, NULL);
        add_clue(seen, site->raw, seen_file(seen, name),
                 (struct saving){.times = times,
                                 .calls = round((times - 1) * (all->calls * share + 1)),
                                 .other_ns = (times - 1) * (each_ns + fork_ns),
                                 .amount = is_alike ? times - 1 : 0});
    }
}

/* The amount is the starts with the arguments of an earlier one. Each stack may have others. */
static char *describe(const struct evidence *evidence)
{
    double times = evidence->all.times, repeats = evidence->all.amount;
    g_autofree char *some = g_strdup_printf(", %s of them with the arguments of an earlier start",
                                            figure_whole(repeats).text);
    return g_strdup_printf("starts %s %s times%s, for %s of CPU time each",
                           evidence->path ? evidence->path : "one program",
                           figure_whole(times).text,
                           repeats == times - 1 ? " with the same arguments"
                           : repeats > 0        ? some
                                                : "",
                           figure_duration(evidence->all.other_ns / (times - 1)).text);
}

static const char *remedy(const struct evidence *evidence)
{
    return evidence->all.amount > evidence->all.times / 2
               ? "if it has no side effects and its input doesn't change, cache its output; or do "
                 "the work without starting a program"
               : "if the jobs may share a process, pass many of them to one run; or do the work "
                 "without starting a program";
}

const struct kind starts_kind = {
    .code = "starts", .least_times = 10, .by_file = true, .describe = describe, .remedy = remedy};
