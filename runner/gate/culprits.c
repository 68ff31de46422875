#include "gate/culprits.h"

#include "gate/repeatable.h"
#include "report/grouping.h"
#include "report/rows.h"
#include "report/runs.h"
#include "report/steady.h"

#include <math.h>

/* The lines that add to `repeatable`: some race, and have a large count in any one run. */
static GHashTable *repeatable_lines(const struct runs *runs, bool only_steady)
{
    GHashTable *lines = run_lines_new();
    for (guint i = 0; i < runs->lines->len; i++) {
        struct run_line *line = runs->lines->pdata[i];
        if (runs_range(runs, line->counts.steady).most > 0 ||
            (!only_steady && line_repeatable(line, line_unsteady(runs, line)) > 0))
            g_hash_table_add(lines, line);
    }
    return lines;
}

static GPtrArray *repeatable_sites(const struct rule *rule, const struct finding *finding)
{
    const struct result *result = finding->result;
    GPtrArray *found = g_ptr_array_new();
    struct tally under = repeatable_under(rule, result, finding->within_budget);
    g_autoptr(GHashTable) lines =
        repeatable_lines(result->command->runs, rule->metric == &metrics[METRIC_REPEATABLE_STEADY]);
    for (guint i = 0; i < result->sites->len; i++) {
        struct site *site = result->sites->pdata[i];
        struct run_line line = run_line_of(site);
        if (tally_get(&under, site->syscall) > 0 && g_hash_table_contains(lines, &line))
            g_ptr_array_add(found, site);
    }
    tally_clear(&under);
    return found;
}

static GPtrArray *sites_with_timeouts(const struct result *result)
{
    g_autoptr(GPtrArray) all = runs_timeouts(result->command->runs);
    g_autoptr(GHashTable) lines = run_lines_new();
    for (guint i = 0; all && i < all->len; i++) {
        struct timeouts *each = all->pdata[i];
        if (timeouts_repeatable(result, each->seen) > 0)
            g_hash_table_add(lines, &each->line);
    }
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < result->sites->len; i++) {
        struct site *site = result->sites->pdata[i];
        struct run_line line = run_line_of(site);
        line.syscall = NULL;
        if (site->timeouts > 0 && g_hash_table_contains(lines, &line))
            g_ptr_array_add(found, site);
    }
    return found;
}

static GPtrArray *placed_sleeps(const GPtrArray *sleeps)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < sleeps->len; i++)
        if (((const struct site *)sleeps->pdata[i])->stack)
            g_ptr_array_add(found, sleeps->pdata[i]);
    return found;
}

static GPtrArray *sites_under(const struct rule *rule, const struct finding *finding)
{
    const struct result *result = finding->result;
    if (rule_is_about_sleeps(rule) && result->sleeps)
        return placed_sleeps(result->sleeps);
    if (rule_reads_runs(rule) && result->command)
        return rule_is_about_timeouts(rule) ? sites_with_timeouts(result)
                                            : repeatable_sites(rule, finding);
    GPtrArray *found = g_ptr_array_new();
    bool of_first = rule->metric == &metrics[METRIC_FIRST_CALL] && result->first_call_sites;
    bool of_steady = rule->metric == &metrics[METRIC_STEADY];
    unsigned evidence = of_steady ? steady_evidence(result) : 0;
    const GPtrArray *sites = of_first ? result->first_call_sites : result->sites;
    enum whose last = rule->metric == &metrics[METRIC_TOTAL] ? WHOSE_ELSEWHERE : WHOSE_OWN;
    for (guint i = 0; sites && i < sites->len; i++) {
        struct site *site = sites->pdata[i];
        if (site->whose <= last && (!rule->name || g_str_equal(site->syscall, rule->name)) &&
            (!of_steady || site_steady(site, evidence) > 0))
            g_ptr_array_add(found, site);
    }
    return found;
}

/* NULL unless it is broken, and by system calls. */
static struct rule *broken_rule(const struct finding *finding)
{
    bool is_broken = finding->outcome == OUTCOME_FAILED || finding->outcome == OUTCOME_UNSTEADY;
    return is_broken && finding->names ? rule_parse(finding->rule, NULL) : NULL;
}

GPtrArray *finding_sites(const struct finding *finding)
{
    struct rule *rule = row_is_command(finding->result) ? NULL : broken_rule(finding);
    GPtrArray *found = rule ? sites_under(rule, finding) : g_ptr_array_new();
    rule_free(rule);
    return found;
}

/* A line that only started a program is charged with all of that one's start-up. */
static bool is_users_doing(const struct site_group *line)
{
    return site_group_is_own(line) && line->stack->frame->handover != HANDOVER_STARTED;
}

struct suspicion {
    double excess;
    GHashTable *within_budget;
};

/* A rule doesn't know the sites that its budget was made for. The cause is likely to be a system
 * call that no rule of its own has cleared, in the user's code, and often enough to be all of the
 * excess. */
static int likelihood(const struct site_group *line, const struct suspicion *suspicion)
{
    const struct site *site = line->first;
    return 8 * !g_hash_table_lookup(suspicion->within_budget, site->syscall) +
           4 * (line->count >= suspicion->excess) + 2 * is_users_doing(line) +
           (line->count == suspicion->excess);
}

static int likeliest_first(const void *a, const void *b, void *suspicion)
{
    const struct site_group *one = *(struct site_group *const *)a,
                            *other = *(struct site_group *const *)b;
    int order = likelihood(other, suspicion) - likelihood(one, suspicion);
    return order ? order : (other->count > one->count) - (other->count < one->count);
}

/* A budget for what varies has room, so a new line's count is a little above the excess. */
static double nearest_own_count(const GPtrArray *lines, double excess)
{
    double nearest = INFINITY;
    for (guint i = 0; i < lines->len; i++) {
        const struct site_group *line = lines->pdata[i];
        if (line->count >= excess && is_users_doing(line))
            nearest = fmin(nearest, line->count);
    }
    return isinf(nearest) ? excess : nearest;
}

GPtrArray *finding_lines(const struct finding *finding)
{
    struct rule *rule = row_is_command(finding->result) ? broken_rule(finding) : NULL;
    unsigned evidence = rule ? steady_evidence(finding->result) : 0;
    g_autoptr(GPtrArray) sites =
        evidence & HAS_STACKS ? sites_under(rule, finding) : g_ptr_array_new();
    GPtrArray *lines =
        sites_by_line(sites, rule && rule->metric == &metrics[METRIC_STEADY] ? &evidence : NULL);
    struct suspicion suspicion = {rule ? finding->value - rule->value : 0, finding->within_budget};
    if (rule && rule_reads_runs(rule))
        suspicion.excess = nearest_own_count(lines, suspicion.excess);
    g_ptr_array_sort_with_data(lines, likeliest_first, &suspicion);
    rule_free(rule);
    return lines;
}
