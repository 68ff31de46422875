#include "measure/command_counting.h"

#include "base/process.h"
#include "measure/tracing.h"
#include "report/rows.h"
#include "report/runs.h"
#include "report/steady.h"

#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

static void empty(int output)
{
    if (ftruncate(output, 0) == 0)
        lseek(output, 0, SEEK_SET);
}

/* Whichever came first would fill the caches of the others. A fault shows in the next run. */
static void warm_up(struct command_set *set)
{
    for (size_t i = 0; set->count > 1 && !set->plan->attached && i < set->count; i++) {
        struct command_end end = {0};
        struct command_row *row = &set->rows[i];
        if (command_is_running(row) && launch_command(&row->launch, &end, NULL))
            command_note_end(set, &end);
        empty(row->launch.output);
    }
}

static bool count_run(struct command_set *set, struct command_row *row, struct report *report,
                      GError **error)
{
    struct result *result = row->result;
    struct command_plan plan = *set->plan;
    plan.per = row == set->rows ? plan.per : NULL;
    if (plan.no_count) {
        result_set_unknown(result, "syscalls", WHY_ONLY_TIMED, NULL);
        return true;
    }
    struct command_end end = {0};
    GError *problem = NULL;
    guint first_part = report->results->len;
    if (!trace_command(&plan, row->launch, report, result, &end, &problem))
        return command_give_up(set, row, problem, error);
    if (WIFSIGNALED(end.status))
        result->command->signal = WTERMSIG(end.status);
    else if (!end.runs_on)
        result->command->exit_status = WEXITSTATUS(end.status);
    runs_derive(result);
    if (!plan.scope.pid) /* how a joined process ends is not callcost's doing */
        command_judge_end(set, row, "the command", &end);
    for (guint i = first_part; row_is_stopped(result) && i < report->results->len; i++) {
        struct result *part = report->results->pdata[i];
        part->command->stopped_by = result->command->stopped_by;
        part->reason = g_strdup(result->reason);
    }
    return true;
}

/* Returns why the run can't be used, or NULL. The caller frees it. */
static char *count_again(struct command_set *set, const struct command_row *row, int output)
{
    struct command_plan plan = *set->plan;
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
        command_judge_end(set, &(struct command_row){.result = run, .launch = launch},
                          "a further run of the command", &end);
    char *why = g_strdup(error ? error->message : run->reason);
    if (!why)
        runs_add(row->result->command->runs, run, steady_evidence(run));
    report_free(aside);
    return why;
}

/* What is left is the first run of each. */
static void break_off(struct command_set *set, struct result *row, const char *why, bool was_needed)
{
    for (size_t i = 0; i < set->count; i++) {
        struct result *result = set->rows[i].result;
        g_clear_pointer(&result->command->runs, runs_free);
        runs_derive(result);
    }
    if (was_needed) {
        row->status = STATUS_FAILED; /* and keeps its counts */
        row->reason = g_strdup(why);
        return;
    }
    warnings_add(set->rows->result->warnings, RUNS_BROKE_OFF, why,
                 "to see which of its counts vary, make the command one that can run again");
}

static bool wants_run(const struct command_set *set, const struct report *report, unsigned runs)
{
    const struct command_plan *plan = set->plan;
    const struct result *plain = set->rows->result;
    if (runs == MOST_RUNS || set->is_interrupted || !command_is_running(set->rows) ||
        !plain->syscalls)
        return false;
    return runs < plan->runs || (plan->wants_runs && plan->wants_runs(report, plain, plan->rules));
}

static void announce_run(const struct command_set *set, unsigned runs)
{
    const struct command_plan *plan = set->plan;
    g_autofree char *doing = g_strdup_printf("%s, run %u", set->rows->result->id, runs + 1);
    if (plan->attached && plan->notify && runs == 1)
        plan->notify("running it again, without showing its output, to see which counts vary");
    else if (!plan->attached && plan->progress)
        plan->progress(doing, NAN);
}

static bool repeat_counts(struct command_set *set, const struct report *report, GError **error)
{
    int output = -1;
    g_autofree char *why = NULL;
    for (unsigned runs = 1; !why && wants_run(set, report, runs); runs++) {
        if (output < 0 && (output = process_scratch_file("output", error)) < 0)
            return false;
        announce_run(set, runs);
        g_autofree size_t *order = commands_shuffled(set->count);
        for (size_t i = 0; !why && i < set->count; i++) {
            struct command_row *row = &set->rows[order[i]];
            if (command_is_running(row) && (why = count_again(set, row, output)))
                break_off(set, row->result, why, runs < set->plan->runs);
        }
    }
    close_fd(&output);
    return true;
}

bool commands_count(struct command_set *set, struct report *report, GError **error)
{
    if (!set->plan->no_count && !set->plan->scope.pid && !launch_can_trace(error))
        return false;
    warm_up(set);
    for (size_t i = 0; i < set->count; i++) {
        struct command_row *row = &set->rows[i];
        if (set->is_interrupted)
            result_give_up(row->result, STATUS_SKIPPED, "the run was interrupted");
        if (command_is_running(row) && !count_run(set, row, report, error))
            return false;
    }
    return repeat_counts(set, report, error);
}
