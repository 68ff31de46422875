#include "measure/command_timing.h"

#include "base/clock.h"
#include "measure/ratios.h"
#include "report/stats.h"

#include <sys/resource.h>

static double childrens_cpu_ns(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SECOND +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
}

static bool time_run(struct command_set *set, struct command_row *row, GError **error)
{
    struct command_end end = {0};
    GError *problem = NULL;
    double cpu_ns = -childrens_cpu_ns();
    if (!launch_command(&row->launch, &end, &problem)) {
        if (!row->result->syscalls)
            return command_give_up(set, row, problem, error);
        row->result->status = STATUS_FAILED; /* and keeps its counts */
        row->result->reason = g_strdup(problem->message);
        g_error_free(problem);
        return true;
    }
    cpu_ns += childrens_cpu_ns();
    if (!command_judge_end(set, row, "a timed run of the command", &end))
        return true;
    g_array_append_val(row->wall, end.wall_ns);
    g_array_append_val(row->cpu, cpu_ns);
    return true;
}

/* double: round by round, its time over that of what it is held against. */
static GArray *ratios_of(const struct command_set *set, const struct command_row *row)
{
    const struct command_row *base =
        row->stand_in && command_is_running(row->stand_in) ? row->stand_in : set->rows;
    GArray *ratios = g_array_new(FALSE, FALSE, sizeof(double));
    bool are_timed = row->result->versus && command_is_running(row) && command_is_running(base);
    for (guint i = 0; are_timed && i < MIN(row->wall->len, base->wall->len); i++) {
        double ratio = g_array_index(row->wall, double, i) / g_array_index(base->wall, double, i);
        g_array_append_val(ratios, ratio);
    }
    return ratios;
}

static bool is_stand_in(const struct command_set *set, const struct command_row *row)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->rows[i].stand_in == row)
            return true;
    return false;
}

static bool wants_round(const struct command_set *set, unsigned round)
{
    const struct command_plan *plan = set->plan;
    bool wants = round < plan->rounds;
    for (size_t i = 1; !wants && plan->may_add_rounds && round < MOST_ROUNDS && i < set->count;
         i++) {
        g_autoptr(GArray) ratios = ratios_of(set, &set->rows[i]);
        wants = ratios->len > 0 && !is_stand_in(set, &set->rows[i]) &&
                ratios_are_in_doubt((double *)ratios->data, ratios->len, plan->rounds);
    }
    return wants && !set->is_interrupted;
}

static void conclude_time(const struct command_set *set, const struct command_row *row)
{
    struct result *result = row->result;
    const GArray *wall = row->wall;
    if (!command_is_running(row) || wall->len == 0) {
        if (result->status != STATUS_SKIPPED)
            result_set_unknown(result, "time", set->plan->rounds ? WHY_BAD_END : WHY_NO_ROUNDS,
                               NULL);
        return;
    }
    struct timing *time = result_new_time(result);
    g_array_append_vals(time->samples_ns, wall->data, wall->len);
    time->median_ns = stats_median((double *)wall->data, wall->len);
    time->min_ns = stats_quantile((double *)wall->data, wall->len, 0);
    time->max_ns = stats_quantile((double *)wall->data, wall->len, 1);
    time->cpu_ns = stats_median((double *)row->cpu->data, row->cpu->len);
    time->calls = 1;
    g_autoptr(GArray) ratios = ratios_of(set, row);
    if (ratios->len > 0)
        versus_take_ratio(result->versus,
                          ratio_of_rounds((double *)ratios->data, ratios->len, set->plan->rounds));
}

bool commands_time(struct command_set *set, GError **error)
{
    for (unsigned round = 0; wants_round(set, round); round++) {
        g_autofree size_t *order = commands_shuffled(set->count);
        for (size_t i = 0; i < set->count && !set->is_interrupted; i++) {
            struct command_row *row = &set->rows[order[i]];
            if (command_is_running(row) && !time_run(set, row, error))
                return false;
        }
    }
    for (size_t i = 0; i < set->count; i++)
        conclude_time(set, &set->rows[i]);
    return true;
}
