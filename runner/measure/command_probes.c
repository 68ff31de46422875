#include "measure/command_probes.h"

static void measure_group(const struct plan *plan, struct command_plan how, const GPtrArray *probes,
                          struct report *report)
{
    /* A command is timed only if that is asked for, or a rule or a comparison reads its time. */
    how.no_count = plan->no_count;
    bool timed =
        !plan->no_time && (how.rounds > 0 || plan->narrowed || how.no_count || probes->len > 1);
    how.may_add_rounds = how.rounds == 0;
    how.rounds = timed ? plan->rounds : 0;
    g_autoptr(GError) error = NULL;
    if (((const struct probe *)probes->pdata[0])->condition.no_vdso)
        fail(&error, EXIT_USAGE, "--no-vdso is for calls, not for whole commands");
    else if (measure_commands(&how, probes, report, &error))
        return;
    result_give_up(command_add_result(probes->pdata[0], report), STATUS_FAILED, error->message);
}

GPtrArray *measure_command_probes(const struct plan *plan, struct command_plan how,
                                  const GPtrArray *probes, struct report *report)
{
    GPtrArray *calls = g_ptr_array_new();
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    for (guint i = 0; i < probes->len; i++) {
        struct probe *probe = probes->pdata[i];
        const struct probe *next = i + 1 < probes->len ? probes->pdata[i + 1] : NULL;
        g_ptr_array_add(probe->run ? group : calls, probe);
        if (probe->run && !(next && next->condition.text)) {
            measure_group(plan, how, group, report);
            g_ptr_array_set_size(group, 0);
        }
    }
    return calls;
}
