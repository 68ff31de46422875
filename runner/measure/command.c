#include "measure/command.h"

#include "base/process.h"
#include "machine/privacy.h"
#include "measure/command_counting.h"
#include "measure/command_timing.h"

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
    struct command_set set = {.plan = plan, .rows = rows, .count = count};
    bool shares_input = plan->attached && (count > 1 || plan->rounds > 0 || plan->wants_runs);
    bool runs_once = plan->attached && !shares_input;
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
             .input = input,
             .gives_input_away = runs_once,
             .gives_output_away = runs_once && !plan->prints_report},
            g_array_new(FALSE, FALSE, sizeof(double)),
            g_array_new(FALSE, FALSE, sizeof(double)),
            probe->condition.revision && !probe->condition.is_baseline ? copy : NULL};
        if (probe->condition.is_baseline)
            copy = &rows[i];
    }
    measured = measured && commands_count(&set, report, error) && commands_time(&set, error);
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
