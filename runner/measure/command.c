#include "measure/command.h"
#include "machine/privacy.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/process.h"
#include "measure/ratios.h"
#include "measure/tracing.h"
#include "report/rows.h"
#include "report/runs.h"
#include "report/stats.h"
#include "report/steady.h"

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

/* A command, or the same under a condition, while it is measured. */
struct command_row {
    struct result *result;
    struct command_launch launch;
    GArray *wall, *cpu; /* double: one for each timed run */
    /* What its time is held against in place of the plain one, where that works; or NULL. */
    const struct command_row *stand_in;
};

struct race {
    const struct command_plan *plan;
    struct command_row *rows;
    size_t count;
    bool is_interrupted;
};

static bool is_running(const struct command_row *row)
{
    return row->result->status == STATUS_OK;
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
static bool judge_end(struct race *race, struct command_row *row, const char *who,
                      const struct command_end *end)
{
    note_end(race, end);
    struct result *result = row->result;
    int number = stopped_by(race, end);
    if (end->status != 0)
        note_failure(result, who, end->status, row->launch.output);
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
static bool give_up(const struct race *race, struct command_row *row, GError *problem,
                    GError **error)
{
    if (row == race->rows) {
        g_propagate_error(error, problem);
        return false;
    }
    result_give_up(row->result, STATUS_FAILED, problem->message);
    g_error_free(problem);
    return true;
}

static void empty(int output)
{
    if (ftruncate(output, 0) == 0)
        lseek(output, 0, SEEK_SET);
}

/* Whichever came first would fill the caches of the others. A fault shows in the next run. */
static void warm_up(struct race *race)
{
    for (size_t i = 0; race->count > 1 && !race->plan->attached && i < race->count; i++) {
        struct command_end end = {0};
        struct command_row *row = &race->rows[i];
        if (is_running(row) && launch_command(&row->launch, &end, NULL))
            note_end(race, &end);
        empty(row->launch.output);
    }
}

static bool count_run(struct race *race, struct command_row *row, struct report *report,
                      GError **error)
{
    struct result *result = row->result;
    struct command_plan plan = *race->plan;
    plan.per = row == race->rows ? plan.per : NULL;
    if (plan.no_count) {
        result_set_unknown(result, "syscalls", WHY_ONLY_TIMED, NULL);
        return true;
    }
    struct command_end end = {0};
    GError *problem = NULL;
    guint first_part = report->results->len;
    if (!trace_command(&plan, row->launch, report, result, &end, &problem))
        return give_up(race, row, problem, error);
    if (WIFSIGNALED(end.status))
        result->command->signal = WTERMSIG(end.status);
    else
        result->command->exit_status = WEXITSTATUS(end.status);
    runs_derive(result);
    judge_end(race, row, "the command", &end);
    for (guint i = first_part; row_is_stopped(result) && i < report->results->len; i++) {
        struct result *part = report->results->pdata[i];
        part->command->stopped_by = result->command->stopped_by;
        part->reason = g_strdup(result->reason);
    }
    return true;
}

static bool time_run(struct race *race, struct command_row *row, GError **error)
{
    struct command_end end = {0};
    GError *problem = NULL;
    double cpu_ns = -childrens_cpu_ns();
    if (!launch_command(&row->launch, &end, &problem)) {
        if (!row->result->syscalls)
            return give_up(race, row, problem, error);
        row->result->status = STATUS_FAILED; /* and keeps its counts */
        row->result->reason = g_strdup(problem->message);
        g_error_free(problem);
        return true;
    }
    cpu_ns += childrens_cpu_ns();
    if (!judge_end(race, row, "a timed run of the command", &end))
        return true;
    g_array_append_val(row->wall, end.wall_ns);
    g_array_append_val(row->cpu, cpu_ns);
    return true;
}

/* double: round by round, its time over that of what it is held against. */
static GArray *ratios_of(const struct race *race, const struct command_row *row)
{
    const struct command_row *base =
        row->stand_in && is_running(row->stand_in) ? row->stand_in : race->rows;
    GArray *ratios = g_array_new(FALSE, FALSE, sizeof(double));
    bool are_timed = row->result->versus && is_running(row) && is_running(base);
    for (guint i = 0; are_timed && i < MIN(row->wall->len, base->wall->len); i++) {
        double ratio = g_array_index(row->wall, double, i) / g_array_index(base->wall, double, i);
        g_array_append_val(ratios, ratio);
    }
    return ratios;
}

static bool is_stand_in(const struct race *race, const struct command_row *row)
{
    for (size_t i = 0; i < race->count; i++)
        if (race->rows[i].stand_in == row)
            return true;
    return false;
}

static bool wants_round(const struct race *race, unsigned round)
{
    const struct command_plan *plan = race->plan;
    bool wants = round < plan->rounds;
    for (size_t i = 1; !wants && plan->may_add_rounds && round < MOST_ROUNDS && i < race->count;
         i++) {
        g_autoptr(GArray) ratios = ratios_of(race, &race->rows[i]);
        wants = ratios->len > 0 && !is_stand_in(race, &race->rows[i]) &&
                ratios_are_in_doubt((double *)ratios->data, ratios->len, plan->rounds);
    }
    return wants && !race->is_interrupted;
}

static void conclude_time(const struct race *race, const struct command_row *row)
{
    struct result *result = row->result;
    const GArray *wall = row->wall;
    if (!is_running(row) || wall->len == 0) {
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
    time->cpu_ns = stats_median((double *)row->cpu->data, row->cpu->len);
    time->calls = 1;
    g_autoptr(GArray) ratios = ratios_of(race, row);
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

/* Returns why the run can't be used, or NULL. The caller frees it. */
static char *count_again(struct race *race, const struct command_row *row, int output)
{
    struct command_plan plan = *race->plan;
    plan.per = NULL;
    struct command_launch launch = row->launch;
    launch.output = output;
    empty(output);
    struct report *aside = report_new();
    struct result *run = report_add_result(aside, row->result->id, row->result->call, NO_CPU);
    run->command = command_facts_new();
    struct command_end end = {0};
    g_autoptr(GError) error = NULL;
    if (trace_command(&plan, launch, aside, run, &end, &error))
        judge_end(race, &(struct command_row){.result = run, .launch = launch},
                  "a further run of the command", &end);
    char *why = g_strdup(error ? error->message : run->reason);
    if (!why)
        runs_add(row->result->command->runs, run, steady_evidence(run));
    report_free(aside);
    return why;
}

/* What is left is the first run of each. */
static void break_off(struct race *race, struct result *row, const char *why, bool was_needed)
{
    for (size_t i = 0; i < race->count; i++) {
        struct result *result = race->rows[i].result;
        g_clear_pointer(&result->command->runs, runs_free);
        runs_derive(result);
    }
    if (was_needed) {
        row->status = STATUS_FAILED; /* and keeps its counts */
        row->reason = g_strdup(why);
        return;
    }
    warnings_add(race->rows->result->warnings, RUNS_BROKE_OFF, why,
                 "to see which of its counts vary, make the command one that can run again");
}

static bool wants_run(const struct race *race, const struct report *report, unsigned runs)
{
    const struct command_plan *plan = race->plan;
    const struct result *plain = race->rows->result;
    if (runs == MOST_RUNS || race->is_interrupted || !is_running(race->rows) || !plain->syscalls)
        return false;
    return runs < plan->runs || (plan->wants_runs && plan->wants_runs(report, plain, plan->rules));
}

static void announce_run(const struct race *race, unsigned runs)
{
    const struct command_plan *plan = race->plan;
    g_autofree char *doing = g_strdup_printf("%s, run %u", race->rows->result->id, runs + 1);
    if (plan->attached && plan->notify && runs == 1)
        plan->notify("running it again, without showing its output, to see which counts vary");
    else if (!plan->attached && plan->progress)
        plan->progress(doing, NAN);
}

static bool repeat_counts(struct race *race, const struct report *report, GError **error)
{
    int output = -1;
    g_autofree char *why = NULL;
    for (unsigned runs = 1; !why && wants_run(race, report, runs); runs++) {
        if (output < 0 && (output = process_scratch_file("output", error)) < 0)
            return false;
        announce_run(race, runs);
        g_autofree size_t *order = shuffled(race->count);
        for (size_t i = 0; !why && i < race->count; i++) {
            struct command_row *row = &race->rows[order[i]];
            if (is_running(row) && (why = count_again(race, row, output)))
                break_off(race, row->result, why, runs < race->plan->runs);
        }
    }
    close_fd(&output);
    return true;
}

static bool run_race(struct race *race, struct report *report, GError **error)
{
    if (!race->plan->no_count && !launch_can_trace(error))
        return false;
    warm_up(race);
    for (size_t i = 0; i < race->count; i++) {
        struct command_row *row = &race->rows[i];
        if (race->is_interrupted)
            result_give_up(row->result, STATUS_SKIPPED, "the run was interrupted");
        if (is_running(row) && !count_run(race, row, report, error))
            return false;
    }
    if (!repeat_counts(race, report, error))
        return false;
    for (unsigned round = 0; wants_round(race, round); round++) {
        g_autofree size_t *order = shuffled(race->count);
        for (size_t i = 0; i < race->count && !race->is_interrupted; i++) {
            struct command_row *row = &race->rows[order[i]];
            if (is_running(row) && !time_run(race, row, error))
                return false;
        }
    }
    for (size_t i = 0; i < race->count; i++)
        conclude_time(race, &race->rows[i]);
    return true;
}

struct result *command_add_result(const struct probe *probe, struct report *report)
{
    struct result *result = probe_add_result(probe, report, NO_CPU);
    result->command = command_facts_new();
    if (probe->env && *probe->env)
        result->env = privacy_public_env(probe->env);
    return result;
}

static char **variables_of(const struct command_plan *plan, const struct probe *probe)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char *const *each = plan->env; each && *each; each++)
        g_strv_builder_add(builder, *each);
    for (char **each = probe->env; each && *each; each++)
        g_strv_builder_add(builder, *each);
    return g_strv_builder_end(builder);
}

bool measure_commands(const struct command_plan *plan, const GPtrArray *probes,
                      struct report *report, GError **error)
{
    size_t count = probes->len;
    g_autofree struct command_row *rows = g_new(struct command_row, count);
    struct race race = {.plan = plan, .rows = rows, .count = count};
    bool shares_input = plan->attached && (count > 1 || plan->rounds > 0 || plan->wants_runs);
    struct replay *input = shares_input ? replay_new(error) : NULL;
    if (shares_input && !input)
        return false;
    guint before = report->results->len;
    bool measured = true;
    const struct command_row *copy = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct probe *probe = probes->pdata[i];
        int output = plan->attached || !measured ? -1 : process_scratch_file("output", error);
        measured = plan->attached || output >= 0;
        struct result *result = command_add_result(probe, report);
        if (probe->status != STATUS_OK)
            result_give_up(result, probe->status, probe->reason);
        rows[i] = (struct command_row){
            result,
            {.argv = probe->run,
             .env = variables_of(plan, probe),
             .folder = probe->project,
             .fence = probe->condition.fence,
             .output = output,
             .input = input},
            g_array_new(FALSE, FALSE, sizeof(double)),
            g_array_new(FALSE, FALSE, sizeof(double)),
            probe->condition.revision && !probe->condition.is_baseline ? copy : NULL};
        if (probe->condition.is_baseline)
            copy = &rows[i];
    }
    measured = measured && run_race(&race, report, error);
    for (size_t i = 0; i < count; i++) {
        close_fd(&rows[i].launch.output);
        g_strfreev((char **)rows[i].launch.env);
        g_array_unref(rows[i].wall);
        g_array_unref(rows[i].cpu);
    }
    replay_free(input);
    if (!measured)
        g_ptr_array_set_size(report->results, (gint)before);
    return measured;
}
