#include "cli/init.h"

#include "base/outfile.h"
#include "base/textfile.h"
#include "cli/file_command.h"
#include "cli/hiding.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/rules_file.h"
#include "cli/session.h"
#include "gate/budget.h"
#include "gate/starter.h"
#include "report/json.h"

#include <string.h>
#include <sys/stat.h>

/* Where the rules go. */
enum target { TO_OUTPUT, TO_NEW_FILE, TO_OLD_FILE };

/* What the rules are written from. */
struct survey {
    enum target target;
    struct report *report;
    enum exit_status status;
    struct file_command command; /* that no file has yet; otherwise its `run` is NULL */
};

static bool count_probes(const struct options *options, struct survey *survey, GError **error)
{
    struct options narrow = *options;
    narrow.plan.no_time = narrow.plan.narrowed = narrow.plan.gated = true;
    narrow.runs = RUNS_FOR_A_BUDGET;
    struct catalog *catalog = session_catalog(&narrow, error);
    g_autoptr(GPtrArray) probes =
        catalog ? session_select(options, catalog, NULL, NULL, error) : NULL;
    survey->report = probes ? session_measure(&narrow, catalog, probes, error) : NULL;
    if (survey->report)
        survey->status = session_status(survey->report, probes);
    catalog_free(catalog);
    return survey->report != NULL;
}

/* It runs as `check` will run it: without input, and with its output in a file. */
static bool count_command(const struct options *options, struct survey *survey, GError **error)
{
    survey->command = file_command_given(options);
    struct options repeated = *options;
    repeated.runs = RUNS_FOR_A_BUDGET;
    survey->report = session_trace(&repeated, &(struct command_plan){.attached = false}, error);
    if (survey->report)
        survey->status = session_status(survey->report, NULL);
    return survey->report != NULL;
}

static bool load(const struct options *options, struct survey *survey, GError **error)
{
    const struct report *report = survey->report = report_load(options->from, hide_in_saved, error);
    if (!report)
        return false;
    const struct result *first = report->results->len ? report->results->pdata[0] : NULL;
    if (first && first->command && g_str_equal(first->id, TRACE_ID) && first->call)
        survey->command = file_command_saved(report, first);
    return true;
}

/* Patterns may follow -- too: words that all select probes are taken for those. */
static bool is_command(const struct options *options)
{
    if (!options->command || options->command != options->arguments || !*options->command)
        return false;
    struct catalog *catalog = session_catalog(options, NULL);
    g_autoptr(GPtrArray) probes =
        catalog ? session_select(options, catalog, NULL, NULL, NULL) : NULL;
    catalog_free(catalog);
    return !probes;
}

static bool check_texts(const char *what, char *const *texts, GError **error)
{
    g_autofree char *all = g_strjoinv(" ", (char **)texts);
    return probe_check_source(what, all, error);
}

static bool check_command(const struct options *options, GError **error)
{
    if (options->file || options->all || options->given & TAKES_MEASURE)
        return fail(error, EXIT_USAGE,
                    "--init with a command takes neither -f nor options about measuring calls");
    return check_texts("the command", options->command, error) &&
           check_texts("--env", options->plan.env, error);
}

static bool check_usage(const struct options *options, GError **error)
{
    if (options->plan.no_count || options->in_process)
        return fail(error, EXIT_USAGE, "--init writes rules about counts, which %s leaves out",
                    options->plan.no_count ? "--no-count" : "--in-process");
    if (options->from && (*options->arguments || options->file || options->all))
        return fail(error, EXIT_USAGE, "--init takes %s or --from, not both",
                    options->file ? "-f" : "patterns");
    if (options->file && options->format)
        return fail(error, EXIT_USAGE,
                    "--init -f prints rules, so a report takes -o, not --format");
    return (options->file || outfile_check(RULES_FILE, error)) &&
           output_check(options, VIEW_RUN, error);
}

static bool deliver(const struct survey *survey, const GPtrArray *starters, GError **error)
{
    static const char *const outcomes[] = {"there are no rules", RULES_FILE " is not written",
                                           RULES_FILE " is unchanged"};
    if (!starters_have_rules(starters))
        return fail(error, EXIT_FAULT, "%s, so %s",
                    survey->command.run && survey->status ? "the command failed"
                                                          : "no steady count was observed",
                    outcomes[survey->target]);
    struct starter_command given = {TRACE_ID, survey->command.run, survey->command.env,
                                    survey->command.secrets};
    const struct starter_command *command = given.run ? &given : NULL;
    if (survey->target == TO_OLD_FILE)
        return rules_file_amend(starters, command, error);
    g_autofree char *text =
        survey->target == TO_OUTPUT ? starter_rules(starters) : starter_file(starters, command);
    return survey->target == TO_OUTPUT ? outfile_write("/dev/stdout", text, strlen(text), error)
                                       : rules_file_write(text, error);
}

static char *delivered_words(const struct options *options, const struct survey *survey,
                             const GPtrArray *starters)
{
    if (survey->target == TO_OUTPUT)
        return g_strdup_printf("these rules are for the `expect` of %s, which is unchanged",
                               textfile_name(options->file));
    if (!starters_have_rules(starters))
        return g_strdup(RULES_FILE " has rules on all of that already, and --init changes none; "
                                   "delete those that you want written anew");
    const char *done = survey->target == TO_NEW_FILE ? "wrote " RULES_FILE : "added to " RULES_FILE;
    if (survey->command.secrets && *survey->command.secrets) {
        g_autofree char *names = g_strjoinv(", ", survey->command.secrets);
        return g_strdup_printf("%s without its secrets; set %s in the environment, "
                               "and `callcost check` holds the command to it",
                               done, names);
    }
    return g_strdup_printf("%s; `callcost check`%s now holds the %s to it", done,
                           *options->libraries ? " with the same --library" : "",
                           survey->command.run ? "command" : "calls");
}

static enum exit_status conclude(const struct options *options, const struct survey *survey,
                                 GError **error)
{
    g_autoptr(GError) undelivered = NULL;
    g_autoptr(GPtrArray) starters = starters_of(survey->report);
    deliver(survey, starters, &undelivered);
    struct options shown = *options;
    shown.to_standard_error = survey->target == TO_OUTPUT;
    output_write(&shown, &(struct view){VIEW_RUN, .report = survey->report}, error);
    g_autofree char *delivered = delivered_words(options, survey, starters);
    message_print(undelivered ? undelivered->message : delivered);
    return undelivered ? MAX(survey->status, (enum exit_status)undelivered->code) : survey->status;
}

static bool take_survey(const struct options *options, struct survey *survey, GError **error)
{
    bool has_probes = false;
    if (survey->target == TO_OLD_FILE && !rules_file_check(&has_probes, error))
        return false;
    if (options->from)
        return load(options, survey, error);
    struct options with_file = *options;
    with_file.file = has_probes ? RULES_FILE : options->file;
    if (is_command(&with_file))
        return check_command(options, error) && count_command(options, survey, error);
    if (survey->target == TO_OLD_FILE && !has_probes && !*options->arguments && !options->all &&
        !*options->libraries)
        return fail(error, EXIT_USAGE,
                    RULES_FILE " exists and has no probes; name the patterns or the command that "
                               "--init is to add rules for");
    return count_probes(&with_file, survey, error);
}

enum exit_status init_rules(const struct options *options, GError **error)
{
    struct stat about;
    struct survey survey = {.target = options->file                    ? TO_OUTPUT
                                      : lstat(RULES_FILE, &about) == 0 ? TO_OLD_FILE
                                                                       : TO_NEW_FILE};
    if (!check_usage(options, error) || (survey.target == TO_NEW_FILE && !rules_file_claim(error)))
        return EXIT_USAGE;
    enum exit_status status =
        take_survey(options, &survey, error) ? conclude(options, &survey, error) : EXIT_USAGE;
    if (survey.target == TO_NEW_FILE)
        rules_file_release();
    file_command_clear(&survey.command);
    report_free(survey.report);
    return status;
}
