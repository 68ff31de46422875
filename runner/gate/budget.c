#include "gate/budget.h"

#include "base/sysent.h"
#include "gate/repeatable.h"
#include "report/runs.h"
#include "report/steady.h"

#include <math.h>
#include <string.h>

static void add_rule(GPtrArray *rules, const char *field, const char *name, double budget,
                     struct range seen)
{
    GString *rule = g_string_new(NULL);
    g_string_printf(rule, "%s.%s <= %.0f", field, name, ceil(budget));
    if (seen.least != seen.most)
        g_string_append_printf(rule, "  # seen: %.0f to %.0f", seen.least, seen.most);
    else if (seen.most != budget)
        g_string_append_printf(rule, "  # seen: %.0f", seen.most);
    g_ptr_array_add(rules, g_string_free(rule, FALSE));
}

/* On another machine or under load, each wake-up that was seen may have a wait beside it, and a
 * pool may start more threads. */
static double room_for(const struct result *result, const struct run_line *line)
{
    struct range seen = line_unsteady(result->command->runs, line);
    bool has_threads = result->command->threads != result->command->processes;
    bool is_decided =
        seen.least == seen.most && (sysent_of(line->syscall)->kind == SYSCALL_SLEEPS ||
                                    (!has_threads && !name_follows_machine(line->syscall)));
    double most = is_decided ? seen.most : 2 * seen.most;
    return line_repeatable(line, (struct range){most, most});
}

static void add_name(GPtrArray *rules, const struct result *result, const char *name)
{
    const struct runs *runs = result->command->runs;
    struct run_counts counts = runs_sum(runs, name);
    struct range steady = runs_range(runs, counts.steady);
    if (!(steady_evidence(result) & HAS_STACKS)) { /* so only its name tells */
        if (steady.most > 0)
            add_rule(rules, "total", name, fmax(counts.steady[0], range_reach(steady)), steady);
        return;
    }
    double budget = range_reach(steady);
    struct range seen = steady;
    for (guint i = 0; i < runs->lines->len; i++) {
        const struct run_line *line = runs->lines->pdata[i];
        double room = line->syscall == name ? room_for(result, line) : 0;
        struct range unsteady = room > 0 ? line_unsteady(runs, line) : (struct range){0, 0};
        budget += room;
        seen = (struct range){seen.least + unsteady.least, seen.most + unsteady.most};
    }
    bool is_even = steady.least == steady.most;
    /* What only a first run does, as a build or the filling of a cache, is never repeatable. */
    bool first_did_more = is_even && counts.steady[0] > steady.most;
    if (budget > 0 || first_did_more)
        add_rule(rules, "repeatable", name, budget, seen);
    if (first_did_more)
        g_ptr_array_add(rules, g_strdup_printf("steady.%s <= %.0f  # in the first run", name,
                                               counts.steady[0]));
    if (is_even && steady.most > 0 && budget > steady.most) /* or that could take the room */
        add_rule(rules, "repeatable_steady", name, steady.most, steady);
}

/* These have a rule to themselves, or sleeps could take the room of the waits that race.
 * They get room too, since a loop that polls has more of them on a slower machine. */
static void add_timeouts(GPtrArray *rules, const struct result *result)
{
    g_autoptr(GPtrArray) lines = runs_timeouts(result->command->runs);
    double budget = 0;
    for (guint i = 0; lines && i < lines->len; i++) {
        double most = 2 * ((const struct timeouts *)lines->pdata[i])->seen.most;
        budget += timeouts_repeatable(result, (struct range){most, most});
    }
    if (lines)
        g_ptr_array_add(
            rules,
            g_strdup_printf("repeatable." TIMEOUTS " <= %.0f  # waits that ran out", budget));
}

/* A loop that polls or keeps a beat sleeps as often as the machine is slow. */
static void add_sleeps(GPtrArray *rules, const struct runs *runs)
{
    if (runs_range(runs, runs->sleeps[UNPLACED_SLEEPS]).least != 0)
        return;
    struct range places = runs_range(runs, runs->sleeps[SLEEP_PLACES]),
                 times = runs_range(runs, runs->sleeps[SLEEPS]);
    add_rule(rules, "repeatable", sleep_count_name(SLEEP_PLACES), places.most, places);
    if (times.most > 0)
        add_rule(rules, "repeatable", sleep_count_name(SLEEPS), CHANCE_DEVIATIONS * times.most,
                 times);
}

GPtrArray *budget_rules(const struct result *result)
{
    const struct runs *runs = result->command->runs;
    struct tally all = {0};
    for (guint i = 0; i < runs->lines->len; i++) {
        const struct run_line *line = runs->lines->pdata[i];
        tally_add(&all, line->syscall, runs_range(runs, line->counts.all).most);
    }
    g_autoptr(GArray) names = tally_sorted(&all);
    tally_clear(&all);
    GPtrArray *rules = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < names->len; i++) {
        const char *name = g_array_index(names, struct tally_entry, i).name;
        if (*name && !name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_")])
            add_name(rules, result, name);
    }
    if (!(steady_evidence(result) & HAS_STACKS))
        return rules;
    add_sleeps(rules, runs);
    add_timeouts(rules, result);
    g_ptr_array_add(rules, g_strdup("repeatable." OTHER_NAMES
                                    " == 0  # any system call that has no rule here"));
    return rules;
}
