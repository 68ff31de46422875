#include "cli/init.h"

#include "base/cleanup.h"
#include "base/outfile.h"
#include "base/textfile.h"
#include "cli/file_command.h"
#include "cli/hiding.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/session.h"
#include "gate/starter.h"
#include "report/json.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RUNS_OF_A_COMMAND = 5 };

static bool refuse_to_overwrite(GError **error)
{
    return fail(error, EXIT_USAGE, RULES_FILE " exists already, and --init overwrites nothing");
}

static void give_name_back(void *unused)
{
    (void)unused;
    unlink(RULES_FILE);
}

/* Claims the name first, in case a file of that name came while the probes were counted. */
static bool write_new(const char *text, GError **error)
{
    int fd = open(RULES_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno == EEXIST
                   ? refuse_to_overwrite(error)
                   : fail(error, EXIT_FAULT, "can't write " RULES_FILE ": %s", g_strerror(errno));
    cleanup_add(give_name_back, NULL);
    close(fd);
    bool written = outfile_write(RULES_FILE, text, strlen(text), error);
    if (!written)
        give_name_back(NULL);
    cleanup_remove(give_name_back, NULL);
    return written;
}

/* The reports that rules are written from. */
struct survey {
    GPtrArray *reports; /* the first has every probe, and the others further runs of commands */
    enum exit_status status;
    struct file_command command; /* that no file has yet; otherwise its `run` is NULL */
};

static struct options counting_only(const struct options *options)
{
    struct options narrow = *options;
    narrow.no_time = narrow.narrowed = narrow.gated = true;
    return narrow;
}

/* Commands run again while all goes well, to see which of their counts vary. */
static bool count_probes(const struct options *options, struct survey *survey, GError **error)
{
    struct options narrow = counting_only(options);
    struct catalog *catalog = session_catalog(&narrow, error);
    g_autoptr(GPtrArray) probes = catalog ? session_select(options, catalog, NULL, error) : NULL;
    bool counted = probes != NULL;
    while (counted && probes->len > 0 && survey->reports->len < RUNS_OF_A_COMMAND) {
        struct report *report = session_measure(&narrow, catalog, probes, error);
        counted = report != NULL;
        if (!counted)
            break;
        g_ptr_array_add(survey->reports, report);
        enum exit_status status = session_status(report, probes);
        survey->status = MAX(survey->status, status);
        for (guint i = probes->len; i-- > 0;)
            if (!((const struct probe *)probes->pdata[i])->run)
                g_ptr_array_remove_index(probes, i);
    }
    catalog_free(catalog);
    return counted;
}

/* It runs as `check` will run it: without input, and with its output in a file. */
static bool count_command(const struct options *options, struct survey *survey, GError **error)
{
    struct command_plan plan = {.attached = false};
    survey->command = file_command_given(options);
    while (survey->reports->len < RUNS_OF_A_COMMAND && survey->status == EXIT_DONE) {
        g_autofree char *doing =
            g_strdup_printf("run %u of %d", survey->reports->len + 1, RUNS_OF_A_COMMAND);
        message_progress(doing, NAN);
        struct report *report = session_trace(options, &plan, error);
        message_progress_clear();
        if (!report)
            return false;
        g_ptr_array_add(survey->reports, report);
        survey->status = session_status(report, NULL);
    }
    return true;
}

static bool load(const struct options *options, struct survey *survey, GError **error)
{
    struct report *report = report_load(options->from, hide_in_saved, error);
    if (!report)
        return false;
    g_ptr_array_add(survey->reports, report);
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
    g_autoptr(GPtrArray) probes = catalog ? session_select(options, catalog, NULL, NULL) : NULL;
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
           check_texts("--env", options->env, error);
}

static bool check_usage(const struct options *options, GError **error)
{
    struct stat about;
    if (options->no_count || options->in_process)
        return fail(error, EXIT_USAGE, "--init writes rules about counts, which %s leaves out",
                    options->no_count ? "--no-count" : "--in-process");
    if (options->from && (*options->arguments || options->file || options->all))
        return fail(error, EXIT_USAGE, "--init takes %s or --from, not both",
                    options->file ? "-f" : "patterns");
    if (options->file && options->format)
        return fail(error, EXIT_USAGE,
                    "--init -f prints rules, so a report takes -o, not --format");
    if (!options->file && lstat(RULES_FILE, &about) == 0)
        return refuse_to_overwrite(error);
    return (options->file || outfile_check(RULES_FILE, error)) &&
           output_check(options, VIEW_RUN, error);
}

/* The last run of a command is the warm one, or the one that failed. */
static void show(const struct options *options, const struct survey *survey, GError **error)
{
    const GPtrArray *reports = survey->reports;
    struct options shown = *options;
    shown.to_standard_error = options->file != NULL;
    struct view view = {VIEW_RUN,
                        .report = reports->pdata[survey->command.run ? reports->len - 1 : 0]};
    output_write(&shown, &view, error);
}

static bool deliver(const struct options *options, const struct survey *survey, GError **error)
{
    g_autofree char *rules = starter_rules(survey->reports);
    if (!rules)
        return fail(error, EXIT_FAULT, "%s, so %s",
                    survey->command.run && survey->status ? "the command failed"
                                                          : "no steady count was observed",
                    options->file ? "there are no rules" : RULES_FILE " is not written");
    if (options->file)
        return outfile_write("/dev/stdout", rules, strlen(rules), error);
    struct starter_command command = {TRACE_ID, survey->command.run, survey->command.env,
                                      survey->command.secrets};
    g_autofree char *text = starter_file(rules, survey->command.run ? &command : NULL);
    return write_new(text, error);
}

static char *delivered_words(const struct options *options, const struct survey *survey)
{
    if (options->file)
        return g_strdup_printf("these rules are for the `expect` of %s, which is unchanged",
                               textfile_name(options->file));
    if (survey->command.secrets && *survey->command.secrets) {
        g_autofree char *names = g_strjoinv(", ", survey->command.secrets);
        return g_strdup_printf("wrote " RULES_FILE
                               " without its secrets; set %s in the environment, "
                               "and `callcost check` holds the command to it",
                               names);
    }
    return g_strdup_printf("wrote " RULES_FILE "; `callcost check`%s now holds the %s to it",
                           *options->libraries ? " with the same --library" : "",
                           survey->command.run ? "command" : "calls");
}

static enum exit_status conclude(const struct options *options, const struct survey *survey,
                                 GError **error)
{
    g_autoptr(GError) undelivered = NULL;
    deliver(options, survey, &undelivered);
    show(options, survey, error);
    g_autofree char *delivered = delivered_words(options, survey);
    message_print(undelivered ? undelivered->message : delivered);
    return undelivered ? MAX(survey->status, (enum exit_status)undelivered->code) : survey->status;
}

enum exit_status init_rules(const struct options *options, GError **error)
{
    if (!check_usage(options, error))
        return EXIT_USAGE;
    g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func(report_free);
    struct survey survey = {.reports = reports};
    bool surveyed = options->from ? load(options, &survey, error)
                    : is_command(options)
                        ? check_command(options, error) && count_command(options, &survey, error)
                        : count_probes(options, &survey, error);
    enum exit_status status = surveyed ? conclude(options, &survey, error) : EXIT_USAGE;
    file_command_clear(&survey.command);
    return status;
}
