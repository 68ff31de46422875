#include "cli/watching.h"

#include "base/cleanup.h"
#include "cli/expect.h"
#include "cli/live.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/session.h"
#include "trace/front.h"
#include "trace/join.h"

#include <math.h>
#include <signal.h>

static bool check_joining(const struct options *options, GError **error)
{
    const char *unfit = *options->arguments        ? "a command"
                        : options->after > 0       ? "--after"
                        : options->plan.has_rounds ? "--rounds"
                        : *options->plan.env       ? "--env"
                        : *options->versus         ? "--versus"
                        : options->build           ? "--build"
                                                   : NULL;
    return !unfit || fail(error, EXIT_USAGE,
                          "-p joins a process that is running, and can't go with %s", unfit);
}

static bool check_command(const struct options *options, const char *name, GError **error)
{
    if (!options->command || !*options->command)
        return fail(error, EXIT_USAGE, "%s needs a command after --, as in: callcost %s -- ls",
                    name, name);
    if (options->command != options->arguments)
        return fail(error, EXIT_USAGE, "'%s' stands before --, where %s takes only options",
                    options->arguments[0], name);
    return isnan(options->seconds) ||
           fail(error, EXIT_USAGE, "--seconds goes with -p; a command is watched to its end");
}

static bool check_usage(const struct options *options, bool samples, GError **error)
{
    if (options->pid ? !check_joining(options, error)
                     : !check_command(options, samples ? "profile" : "trace", error))
        return false;
    if (options->no_stacks && *options->per)
        return fail(error, EXIT_USAGE, "--per needs the stacks that --no-stacks leaves out");
    return output_check(options, VIEW_RUN, error);
}

static struct report *measure(const struct options *options, struct command_plan plan,
                              GError **error)
{
    struct options joined = *options;
    g_auto(GStrv) words = options->pid ? join_read_command(plan.scope.pid, error) : NULL;
    if ((options->pid && !words) || !launch_check_scope(&plan.scope, error))
        return NULL;
    g_auto(GStrv) environment = words ? join_read_environment(plan.scope.pid) : NULL;
    if (words) {
        joined.joined_environment = environment;
        joined.command = joined.arguments = words;
        live_prepare(&joined, &plan);
    }
    return session_trace(&joined, &plan, error);
}

static enum exit_status show(const struct options *options, struct report *report, GError **error)
{
    struct check *check = options->rules->len ? check_report(report, options->rules) : NULL;
    struct options shown = *options;
    shown.to_standard_error = !options->format && !options->pid;
    output_write(&shown, &(struct view){.kind = VIEW_RUN, .report = report, .check = check}, error);
    enum exit_status status = MAX(session_status(report, NULL), check_status(check));
    check_free(check);
    report_free(report);
    return status;
}

enum exit_status watching_run(const struct options *options, bool samples, GError **error)
{
    g_autoptr(GPtrArray) rules =
        check_usage(options, samples, error)
            ? expect_rules_about(options, samples ? PROFILE_ID : TRACE_ID, error)
            : NULL;
    if (!rules)
        return EXIT_USAGE;
    if (!front_split(error))
        return EXIT_FAULT;
    bool died_of_sigint = false;
    struct command_plan plan = {
        .attached = true,
        .prints_report = options->format || options->pid || output_names_stdout(options),
        .died_of_sigint = &died_of_sigint,
        .no_stacks = options->no_stacks,
        .per = options->per,
        .rounds = options->plan.has_rounds ? (unsigned)options->plan.rounds : 0,
        .scope = {(pid_t)options->pid, isnan(options->seconds) ? 0 : options->seconds,
                  options->after, samples}};
    struct options gated = *options;
    gated.rules = rules;
    struct report *report = measure(&gated, plan, error);
    enum exit_status status = report ? show(&gated, report, error) : EXIT_USAGE;
    if (!died_of_sigint)
        return status;
    /* A shell leaves its loop or script after Ctrl-C only if its child died of that. */
    if (*error)
        message_print((*error)->message);
    cleanup_die_of(SIGINT);
}
