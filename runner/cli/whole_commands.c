#include "cli/whole_commands.h"

#include "machine/privacy.h"

static char **variables_of(const struct options *options, const struct probe *probe)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **each = options->env; *each; each++)
        g_strv_builder_add(builder, *each);
    for (char **each = probe->env; each && *each; each++)
        g_strv_builder_add(builder, *each);
    return g_strv_builder_end(builder);
}

bool whole_command_measure(const struct options *options, const struct command_plan *how,
                           const GPtrArray *probes, struct report *report, GError **error)
{
    g_autofree struct contender *all = g_new0(struct contender, probes->len);
    const struct contender *copy = NULL;
    for (guint i = 0; i < probes->len; i++) {
        const struct probe *probe = probes->pdata[i];
        all[i] = (struct contender){.probe = probe, .env = variables_of(options, probe)};
        if (probe->condition.is_baseline)
            copy = &all[i];
        else if (probe->condition.revision)
            all[i].stand_in = copy;
    }
    bool measured = measure_commands(how, all, probes->len, report, error);
    for (guint i = 0; i < probes->len; i++) {
        if (measured && all[i].probe->env && *all[i].probe->env)
            all[i].result->env = privacy_public_env(all[i].probe->env);
        g_strfreev(all[i].env);
    }
    return measured;
}

static void measure_group(const struct options *options, const GPtrArray *probes,
                          struct report *report)
{
    /* A command runs once, unless its time is asked for, or a rule reads it. */
    bool no_count = options->no_count || options->in_process;
    bool timed = !options->no_time &&
                 (options->has_rounds || options->narrowed || no_count || probes->len > 1);
    struct command_plan how = {.no_count = no_count,
                               .rounds = timed ? (unsigned)options->rounds : 0,
                               .may_add_rounds = !options->has_rounds};
    g_autoptr(GError) error = NULL;
    if (options->no_vdso)
        fail(&error, EXIT_USAGE, "--no-vdso is for calls, not for whole commands");
    else if (whole_command_measure(options, &how, probes, report, &error))
        return;
    const struct probe *plain = probes->pdata[0];
    struct result *result = probe_add_result(plain, report, NO_CPU);
    result->command = command_facts_new();
    result_give_up(result, STATUS_FAILED, error->message);
    if (plain->env && *plain->env)
        result->env = privacy_public_env(plain->env);
}

GPtrArray *whole_commands_measure(const struct options *options, const GPtrArray *probes,
                                  struct report *report)
{
    GPtrArray *calls = g_ptr_array_new();
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    for (guint i = 0; i < probes->len; i++) {
        struct probe *probe = probes->pdata[i];
        const struct probe *next = i + 1 < probes->len ? probes->pdata[i + 1] : NULL;
        g_ptr_array_add(probe->run ? group : calls, probe);
        if (probe->run && !(next && next->condition.text)) {
            measure_group(options, group, report);
            g_ptr_array_set_size(group, 0);
        }
    }
    return calls;
}
