#include "measure/command.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/process.h"
#include "measure/ratios.h"
#include "measure/tracing.h"
#include "report/rows.h"
#include "report/stats.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAST_OUTPUT_BYTES = 1500 };

static void note_failure(struct result *result, const char *who, int status, int output)
{
    char text[LAST_OUTPUT_BYTES + 1] = "";
    off_t from = output < 0 ? 0 : MAX(lseek(output, 0, SEEK_END) - LAST_OUTPUT_BYTES, 0);
    bool has_output = output >= 0 && pread(output, text, LAST_OUTPUT_BYTES, from) > 0;
    const char *lines = from > 0 && strchr(text, '\n') ? strchr(text, '\n') + 1 : text;
    g_autofree char *how = process_describe_status(status);
    result->status = STATUS_FAILED;
    result->reason = g_strchomp(
        g_strdup_printf("%s %s%s%s", who, how, has_output ? ", after this:\n" : "", lines));
}

static void end_if_asked(const struct command_plan *plan, const struct command_end *end)
{
    if (plan->attached || !end->interrupted_by)
        return;
    raise(end->interrupted_by);
    cleanup_if_interrupted();
}

static double childrens_cpu_ns(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SECOND +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
}

/* A contender while it is measured. */
struct lane {
    struct result *result;
    struct command_launch launch;
    GArray *wall, *cpu; /* double: one for each timed run */
    const struct lane *stand_in;
};

struct race {
    const struct command_plan *plan;
    struct lane *lanes;
    size_t count;
    bool is_interrupted;
};

static bool is_running(const struct lane *lane)
{
    return lane->result->status == STATUS_OK;
}

static void note_end(struct race *race, const struct command_end *end)
{
    end_if_asked(race->plan, end);
    race->is_interrupted |= end->interrupted_by != 0;
}

/* The signal that cut the run short, or 0. Ctrl-C passes callcost by where the command has taken
 * the terminal for itself, and shows only in how that ends. */
static int stopped_by(const struct race *race, const struct command_end *end)
{
    bool is_ctrl_c = WIFSIGNALED(end->status) && WTERMSIG(end->status) == SIGINT;
    return is_ctrl_c && race->plan->attached ? SIGINT : end->interrupted_by;
}

/* Returns whether the run went to its end, and that was a good one. */
static bool judge_end(struct race *race, struct lane *lane, const char *who,
                      const struct command_end *end)
{
    note_end(race, end);
    struct result *result = lane->result;
    int number = stopped_by(race, end);
    if (end->status != 0)
        note_failure(result, who, end->status, lane->launch.output);
    if (!number)
        return end->status == 0;
    bool is_killed = WIFSIGNALED(end->status) && WTERMSIG(end->status) == number;
    if (!is_killed) {
        g_autofree char *how = process_describe_status(end->status);
        g_free(result->reason);
        result->reason = g_strdup_printf("%s got %s, and %s", who, signal_name(number), how);
    }
    result->command->stopped_by = number;
    race->is_interrupted = true;
    if (is_killed && number == SIGINT && race->plan->died_of_sigint)
        *race->plan->died_of_sigint = true;
    return false;
}

/* Only the plain one's fault is the caller's. */
static bool give_up(const struct race *race, struct lane *lane, GError *problem, GError **error)
{
    if (lane == race->lanes) {
        g_propagate_error(error, problem);
        return false;
    }
    result_give_up(lane->result, STATUS_FAILED, problem->message);
    g_error_free(problem);
    return true;
}

/* Whichever came first would fill the caches of the others. A fault shows in the next run. */
static void warm_up(struct race *race)
{
    for (size_t i = 0; race->count > 1 && !race->plan->attached && i < race->count; i++) {
        struct command_end end = {0};
        struct lane *lane = &race->lanes[i];
        if (is_running(lane) && launch_command(&lane->launch, &end, NULL))
            note_end(race, &end);
        if (ftruncate(lane->launch.output, 0) == 0)
            lseek(lane->launch.output, 0, SEEK_SET);
    }
}

static bool count_run(struct race *race, struct lane *lane, struct report *report, GError **error)
{
    struct result *result = lane->result;
    struct command_plan plan = *race->plan;
    plan.per = lane == race->lanes ? plan.per : NULL;
    if (plan.no_count) {
        result_set_unknown(result, "syscalls", WHY_ONLY_TIMED, NULL);
        return true;
    }
    struct command_end end = {0};
    GError *problem = NULL;
    guint first_part = report->results->len;
    if (!trace_command(&plan, lane->launch, report, result, &end, &problem))
        return give_up(race, lane, problem, error);
    if (WIFSIGNALED(end.status))
        result->command->signal = WTERMSIG(end.status);
    else
        result->command->exit_status = WEXITSTATUS(end.status);
    judge_end(race, lane, "the command", &end);
    for (guint i = first_part; row_is_stopped(result) && i < report->results->len; i++) {
        struct result *part = report->results->pdata[i];
        part->command->stopped_by = result->command->stopped_by;
        part->reason = g_strdup(result->reason);
    }
    return true;
}

static bool time_run(struct race *race, struct lane *lane, GError **error)
{
    struct command_end end = {0};
    GError *problem = NULL;
    double cpu_ns = -childrens_cpu_ns();
    if (!launch_command(&lane->launch, &end, &problem)) {
        if (!lane->result->syscalls)
            return give_up(race, lane, problem, error);
        lane->result->status = STATUS_FAILED; /* and keeps its counts */
        lane->result->reason = g_strdup(problem->message);
        g_error_free(problem);
        return true;
    }
    cpu_ns += childrens_cpu_ns();
    if (!judge_end(race, lane, "a timed run of the command", &end))
        return true;
    g_array_append_val(lane->wall, end.wall_ns);
    g_array_append_val(lane->cpu, cpu_ns);
    return true;
}

/* double: round by round, its time over that of what it is held against. */
static GArray *ratios_of(const struct race *race, const struct lane *lane)
{
    const struct lane *base =
        lane->stand_in && is_running(lane->stand_in) ? lane->stand_in : race->lanes;
    GArray *ratios = g_array_new(FALSE, FALSE, sizeof(double));
    bool are_timed = lane->result->versus && is_running(lane) && is_running(base);
    for (guint i = 0; are_timed && i < MIN(lane->wall->len, base->wall->len); i++) {
        double ratio = g_array_index(lane->wall, double, i) / g_array_index(base->wall, double, i);
        g_array_append_val(ratios, ratio);
    }
    return ratios;
}

static bool is_stand_in(const struct race *race, const struct lane *lane)
{
    for (size_t i = 0; i < race->count; i++)
        if (race->lanes[i].stand_in == lane)
            return true;
    return false;
}

static bool wants_round(const struct race *race, unsigned round)
{
    const struct command_plan *plan = race->plan;
    bool wants = round < plan->rounds;
    for (size_t i = 1; !wants && plan->may_add_rounds && round < MOST_ROUNDS && i < race->count;
         i++) {
        g_autoptr(GArray) ratios = ratios_of(race, &race->lanes[i]);
        wants = ratios->len > 0 && !is_stand_in(race, &race->lanes[i]) &&
                ratios_are_in_doubt((double *)ratios->data, ratios->len, plan->rounds);
    }
    return wants && !race->is_interrupted;
}

static void conclude_time(const struct race *race, const struct lane *lane)
{
    struct result *result = lane->result;
    const GArray *wall = lane->wall;
    if (!is_running(lane) || wall->len == 0) {
        if (result->status != STATUS_SKIPPED)
            result_set_unknown(result, "time", race->plan->rounds ? WHY_BAD_END : WHY_NO_ROUNDS,
                               NULL);
        return;
    }
    struct timing *time = result_new_time(result);
    g_array_append_vals(time->samples_ns, wall->data, wall->len);
    time->median_ns = stats_median((double *)wall->data, wall->len);
    time->min_ns = stats_quantile((double *)wall->data, wall->len, 0);
    time->max_ns = stats_quantile((double *)wall->data, wall->len, 1);
    time->cpu_ns = stats_median((double *)lane->cpu->data, lane->cpu->len);
    time->calls = 1;
    g_autoptr(GArray) ratios = ratios_of(race, lane);
    if (ratios->len > 0)
        versus_take_ratio(result->versus,
                          ratio_of_rounds((double *)ratios->data, ratios->len, race->plan->rounds));
}

/* In any fixed order, what one run leaves behind would favour the same one in every round. */
static size_t *shuffled(size_t count)
{
    size_t *order = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++) {
        gint32 place = g_random_int_range(0, (gint32)i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    return order;
}

static bool run_race(struct race *race, struct report *report, GError **error)
{
    if (!race->plan->no_count && !launch_can_trace(error))
        return false;
    warm_up(race);
    for (size_t i = 0; i < race->count; i++) {
        struct lane *lane = &race->lanes[i];
        if (race->is_interrupted)
            result_give_up(lane->result, STATUS_SKIPPED, "the run was interrupted");
        if (is_running(lane) && !count_run(race, lane, report, error))
            return false;
    }
    for (unsigned round = 0; wants_round(race, round); round++) {
        g_autofree size_t *order = shuffled(race->count);
        for (size_t i = 0; i < race->count && !race->is_interrupted; i++) {
            struct lane *lane = &race->lanes[order[i]];
            if (is_running(lane) && !time_run(race, lane, error))
                return false;
        }
    }
    for (size_t i = 0; i < race->count; i++)
        conclude_time(race, &race->lanes[i]);
    return true;
}

bool measure_commands(const struct command_plan *plan, struct contender *contenders, size_t count,
                      struct report *report, GError **error)
{
    g_autofree struct lane *lanes = g_new(struct lane, count);
    struct race race = {.plan = plan, .lanes = lanes, .count = count};
    bool shares_input = plan->attached && (count > 1 || plan->rounds > 0);
    struct replay *input = shares_input ? replay_new(error) : NULL;
    if (shares_input && !input)
        return false;
    guint before = report->results->len;
    bool measured = true;
    for (size_t i = 0; i < count; i++) {
        struct contender *contender = &contenders[i];
        const struct probe *probe = contender->probe;
        int output = plan->attached || !measured ? -1 : process_scratch_file("output", error);
        measured = plan->attached || output >= 0;
        contender->result = probe_add_result(probe, report, NO_CPU);
        contender->result->command = command_facts_new();
        if (probe->status != STATUS_OK)
            result_give_up(contender->result, probe->status, probe->reason);
        lanes[i] =
            (struct lane){contender->result,
                          {.argv = probe->run,
                           .env = contender->env,
                           .folder = probe->project,
                           .fence = probe->condition.fence,
                           .output = output,
                           .input = input},
                          g_array_new(FALSE, FALSE, sizeof(double)),
                          g_array_new(FALSE, FALSE, sizeof(double)),
                          contender->stand_in ? &lanes[contender->stand_in - contenders] : NULL};
    }
    measured = measured && run_race(&race, report, error);
    for (size_t i = 0; i < count; i++) {
        close_fd(&lanes[i].launch.output);
        g_array_unref(lanes[i].wall);
        g_array_unref(lanes[i].cpu);
    }
    replay_free(input);
    if (!measured)
        g_ptr_array_set_size(report->results, (gint)before);
    return measured;
}
