#include "base/cleanup.h"
#include "cli/command.h"
#include "cli/expect.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/session.h"
#include "trace/front.h"

#include <signal.h>

static bool check_usage(const struct options *options, GError **error)
{
    if (!options->command || !*options->command)
        return fail(error, EXIT_USAGE,
                    "trace needs a command after --, as in: callcost trace -- ls");
    if (options->command != options->arguments)
        return fail(error, EXIT_USAGE, "'%s' stands before --, where trace takes only options",
                    options->arguments[0]);
    if (options->no_stacks && *options->per)
        return fail(error, EXIT_USAGE, "--per needs the stacks that --no-stacks leaves out");
    return output_check(options, VIEW_RUN, error);
}

static enum exit_status trace(const struct options *options, GError **error)
{
    g_autoptr(GPtrArray) rules =
        check_usage(options, error) ? expect_rules_about(options, TRACE_ID, error) : NULL;
    if (!rules)
        return EXIT_USAGE;
    if (!front_split(error))
        return EXIT_FAULT;
    bool died_of_sigint = false;
    struct command_plan plan = {.attached = true,
                                .died_of_sigint = &died_of_sigint,
                                .no_stacks = options->no_stacks,
                                .per = options->per,
                                .rounds =
                                    options->plan.has_rounds ? (unsigned)options->plan.rounds : 0};
    struct options gated = *options;
    gated.rules = rules;
    struct report *report = session_trace(&gated, &plan, error);
    if (!report)
        return EXIT_USAGE;
    struct check *check = rules->len ? check_report(report, rules) : NULL;
    struct options shown = *options;
    shown.to_standard_error = !options->format;
    output_write(&shown, &(struct view){.kind = VIEW_RUN, .report = report, .check = check}, error);
    enum exit_status status = MAX(session_status(report, NULL), check_status(check));
    check_free(check);
    report_free(report);
    if (!died_of_sigint)
        return status;
    /* A shell leaves its loop or script after Ctrl-C only if its child died of that. */
    if (*error)
        message_print((*error)->message);
    cleanup_die_of(SIGINT);
}

const struct command command_trace = {
    .name = "trace",
    .usage = "[OPTION...] -- COMMAND [ARG...]",
    .summary = "which lines of a whole program make its system calls",
    .details = "Runs the command once, counts the system calls of all its threads and children,\n"
               "and shows the lines that made them and what could be avoided. The command keeps\n"
               "its input, output and terminal; the table goes to standard error. Ctrl-C ends\n"
               "the command and still reports. If the command fails, or ptrace is refused, the\n"
               "status is 3.\n",
    .examples = "  callcost trace -- python3 -m pytest -q\n"
                "  callcost trace --per 'test_*' -- python3 -m pytest -q\n"
                "  callcost trace -o trace.html -- node app.js\n"
                "  callcost trace --no-stacks --expect 'total.openat <= 40' -- git status\n",
    .groups =
        TAKES_TRACE | TAKES_VERSUS | TAKES_EXPECT | TAKES_LABEL | TAKES_LISTING | TAKES_OUTPUT,
    .run = trace,
};
