#include "cli/session.h"

#include "catalog/config.h"
#include "cli/expect.h"
#include "cli/hiding.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "compile/guests.h"
#include "gate/repeatable.h"
#include "machine/boot.h"
#include "machine/cpus.h"
#include "machine/privacy.h"
#include "measure/command_probes.h"
#include "report/json.h"
#include "trace/launch.h"
#include "versus/findings.h"
#include "versus/versus.h"

#include <math.h>
#include <string.h>

static void show_activity(const char *doing)
{
    message_progress(doing, NAN);
}

struct catalog *session_catalog(const struct options *options, GError **error)
{
    struct catalog_options wanted = {.languages = &guest_languages,
                                     .runtimes = options->runtimes,
                                     .libraries = options->libraries,
                                     .env = options->plan.env,
                                     .timeout = options->plan.timeout,
                                     .in_process = options->plan.channel->shares_process,
                                     .commands = options->command_names,
                                     .notify = message_print,
                                     .progress = show_activity};
    return remote_begin(options, &wanted, error) ? catalog_open(&wanted, error) : NULL;
}

static bool add_file(const char *path, struct catalog *catalog, char **title, GError **error)
{
    struct config *config = config_load(path, error);
    bool added = config && config_add_probes(config, catalog, error);
    if (added && title)
        *title = g_steal_pointer(&config->title);
    config_free(config);
    return added;
}

GPtrArray *session_select(const struct options *options, struct catalog *catalog,
                          char *const *fallback, char **title, GError **error)
{
    if (options->file && !add_file(options->file, catalog, title, error))
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **argument = options->arguments; *argument; argument++)
        g_strv_builder_add(builder, *argument);
    if (options->all)
        g_strv_builder_add(builder, "*");
    g_auto(GStrv) patterns = g_strv_builder_end(builder);
    if (*patterns) {
        GPtrArray *selected = catalog_select(catalog, patterns, error);
        remote_explain_selection(options, error);
        return selected;
    }
    if (!options->file && !*options->libraries)
        return catalog_select(catalog, fallback, error);

    g_autoptr(GPtrArray) probes = catalog_users_probes(catalog);
    if (probes->len == 0) {
        fail(error, EXIT_USAGE, "%s has no probes; `callcost check` runs its rules", options->file);
        return NULL;
    }
    return g_steal_pointer(&probes);
}

static struct report *begin_report(const struct options *options, const struct plan *plan)
{
    struct report *report = report_new();
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    report->tool = g_strdup(CALLCOST_VERSION);
    report->started = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    report->label = g_strdup(options->label);
    report->title = g_strdup(options->title);

    struct settings *settings = &report->settings;
    settings->rounds = plan->rounds;
    settings->calls = plan->calls ? (double)plan->calls : NAN;
    g_array_append_vals(settings->cpus, plan->cpus->data, plan->cpus->len);
    settings->no_vdso = options->no_vdso;
    settings->in_process = options->in_process;
    settings->remote = options->remote != NULL;
    settings->threads = plan->scale && plan->scale->threads;
    settings->seconds = plan->scale ? plan->scale->seconds : NAN;
    json_decref(settings->env);
    settings->env = privacy_public_env(options->plan.env);

    json_decref(report->machine);
    int cpu = plan->cpus->len ? g_array_index(plan->cpus, int, 0) : NO_CPU;
    report->machine = options->plan.channel->describe_machine(cpu);
    return report;
}

struct hiding {
    const struct options *options;
    const GPtrArray *probes;
};

static void hide(json_t *report, const void *data)
{
    const struct hiding *hiding = data;
    hide_in_report(report, hiding->options, hiding->probes);
}

/* Returns the report as it would be read from a file, so that both are judged and shown alike. */
static struct report *finish_report(struct report *report, const struct options *options,
                                    const GPtrArray *probes, GError **error)
{
    return report_through_json(report, hide, &(struct hiding){options, probes}, error);
}

struct report *session_hide(struct report *report, const struct options *options)
{
    g_autoptr(GPtrArray) no_probes = g_ptr_array_new();
    return finish_report(report, options, no_probes, NULL);
}

static void warn_of_cpus(struct report *report, const char *request, const GArray *chosen)
{
    if (chosen->len == 0)
        warnings_add(report->warnings, "unpinned",
                     "threads can't be pinned here, so the calls may have moved between CPUs",
                     "expect times and ratios to vary more; counts are not affected");
    else if (chosen->len == 1 && request && g_ascii_strcasecmp(request, "kinds") == 0)
        warnings_add(report->warnings, "one-kind",
                     "no second kind of CPU is known among those allowed, so none is compared",
                     "see cpu_kinds in callcost env, or name two CPUs, as in --cpu 0,1");
}

static struct pairing *begin_pairing(const struct options *options, GError **error)
{
    if (*options->versus && options->in_process) {
        fail(error, EXIT_USAGE, "--versus starts workers of its own, which --in-process doesn't");
        return NULL;
    }
    return pairing_new((struct versus_options){options->versus, options->plan.env, options->build,
                                               options->file, message_print, show_activity},
                       error);
}

static void measure_calls(const struct plan *plan, struct pairing *pairing, const GPtrArray *calls,
                          struct report *report)
{
    guint results = report->results->len, warnings = report->warnings->len;
    boot_await_clock();
    measure_all(plan, calls, report);
    if (!pairing_share_data(pairing, report))
        return;
    g_ptr_array_set_size(report->results, (gint)results);
    g_ptr_array_set_size(report->warnings, (gint)warnings);
    measure_all(plan, calls, report);
}

static struct command_plan plan_commands(const struct options *options, struct command_plan how)
{
    how.env = options->plan.env;
    how.runs = options->runs;
    how.rules = options->rules;
    how.wants_runs = *options->versus || rules_read_runs(how.rules) ? verdict_wants_runs : NULL;
    how.progress = message_progress;
    how.notify = message_print;
    return how;
}

static struct report *measure_probes(const struct options *options, struct catalog *catalog,
                                     GPtrArray *probes, const struct scale_plan *scale,
                                     GError **error)
{
    struct plan plan = options->plan;
    /* The search for a quiet CPU would spoil the arithmetic that --calls is for. */
    g_autoptr(GArray) cpus = plan.calls && plan.channel->shares_machine
                                 ? cpus_choose_without_search(options->cpu, error)
                                 : plan.channel->choose_cpus(options->cpu, error);
    struct pairing *pairing = cpus ? begin_pairing(options, error) : NULL;
    g_autoptr(GPtrArray) all = pairing ? pairing_add_twins(pairing, probes, error) : NULL;
    message_progress_clear();
    if (!all) {
        pairing_free(pairing);
        return NULL;
    }
    if (scale) /* the list is for the copies */
        g_array_set_size(cpus, MIN(cpus->len, 1));
    plan.cpus = cpus;
    plan.scale = scale;
    plan.no_count |= plan.channel->why_no_tracing != 0;
    plan.detail &= plan.channel->shares_machine;
    /* A progress line holds signals back until it is erased, which a hanging call never allows. */
    plan.progress = plan.channel->shares_process ? NULL : message_progress;
    for (guint i = 0; i < all->len; i++)
        ((struct probe *)all->pdata[i])->condition.no_vdso |= options->no_vdso;
    struct report *report = begin_report(options, &plan);
    warn_of_cpus(report, options->cpu, scale ? scale->cpus : cpus);
    /* Commands come first, before the runner pins itself and adopts orphans. */
    struct command_plan how = {.rounds = options->plan.has_rounds ? plan.rounds : 0};
    g_autoptr(GPtrArray) calls =
        measure_command_probes(&plan, plan_commands(options, how), all, report);
    if (calls->len > 0 || probes->len == 0) {
        pairing_prepare(pairing, catalog, calls, report->runtimes);
        measure_calls(&plan, pairing, calls, report);
    } else {
        g_array_set_size(report->settings.cpus, 0); /* no command is pinned */
    }
    message_progress_clear();
    remote_end();
    pairing_conclude(pairing, report);
    report = finish_report(report, options, all, error);
    pairing_free(pairing);
    return report;
}

struct report *session_measure(const struct options *options, struct catalog *catalog,
                               GPtrArray *probes, GError **error)
{
    return measure_probes(options, catalog, probes, NULL, error);
}

struct report *session_trace(const struct options *options, const struct command_plan *plan,
                             GError **error)
{
    struct pairing *pairing = begin_pairing(options, error);
    if (!pairing || (options->build && !launch_can_trace(error))) {
        pairing_free(pairing);
        return NULL;
    }
    g_autoptr(GArray) cpus = g_array_new(FALSE, FALSE, sizeof(int));
    struct report *report =
        begin_report(options, &(struct plan){.cpus = cpus, .rounds = plan->rounds});
    g_autoptr(GPtrArray) plain = g_ptr_array_new_with_free_func(probe_free);
    g_autofree char *line = command_line(options->command);
    struct probe *probe = probe_new(plan->scope.samples ? PROFILE_ID : TRACE_ID, line);
    probe->run = g_strdupv(options->command);
    probe->users = true;
    g_ptr_array_add(plain, probe);
    g_autoptr(GPtrArray) all = pairing_add_twins(pairing, plain, error);
    message_progress_clear();
    struct command_plan how = plan_commands(options, *plan);
    bool measured = all && measure_commands(&how, all, report, error);
    message_progress_clear();
    if (measured) {
        pairing_conclude(pairing, report);
        report = finish_report(report, options, all, error);
    } else {
        g_clear_pointer(&report, report_free);
    }
    pairing_free(pairing);
    return report;
}

enum exit_status session_status(const struct report *report, const GPtrArray *probes)
{
    for (guint i = 0; i < report->results->len; i++)
        if (((const struct result *)report->results->pdata[i])->status == STATUS_FAILED)
            return EXIT_FAULT;
    for (guint i = 0; probes && i < probes->len; i++) {
        const struct probe *probe = probes->pdata[i];
        if (probe->runtime_missing && probe->must_be_there)
            return EXIT_FAULT;
    }
    return EXIT_DONE;
}

enum exit_status session_run_copies(const struct options *options, struct catalog *catalog,
                                    GPtrArray *probes, const struct scale_plan *scale,
                                    GError **error)
{
    g_autoptr(GPtrArray) rules = expect_rules(options, catalog, probes, error);
    if (!rules || !output_check(options, VIEW_RUN, error))
        return EXIT_USAGE;
    struct options wanted = *options;
    wanted.plan.only_accounts = options->plan.detail ? 0 : rules_need_only_accounts(rules);
    wanted.plan.detail |= rules_need_detail(rules);
    wanted.plan.gated = rules_read_counts(rules);
    wanted.rules = rules;
    struct report *report = measure_probes(&wanted, catalog, probes, scale, error);
    if (!report)
        return EXIT_USAGE;
    struct check *check = rules->len ? check_report(report, rules) : NULL;
    struct view view = {VIEW_RUN, report, check, .matrix = options->matrix};
    output_write(options, &view, error);
    enum exit_status status = MAX(session_status(report, probes), check_status(check));
    check_free(check);
    report_free(report);
    return status;
}

enum exit_status session_run(const struct options *options, struct catalog *catalog,
                             GPtrArray *probes, GError **error)
{
    return session_run_copies(options, catalog, probes, NULL, error);
}
