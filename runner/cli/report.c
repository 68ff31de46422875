#include "base/textfile.h"
#include "cli/command.h"
#include "cli/hidden_calls.h"
#include "cli/hiding.h"
#include "cli/homes.h"
#include "cli/message.h"
#include "cli/output.h"
#include "compare/merge.h"
#include "gate/saved_check.h"
#include "report/json.h"

static bool check_usage(const struct options *options, GError **error)
{
    unsigned count = 0, from_input = 0;
    for (char **file = options->arguments; *file; file++, count++)
        from_input += g_str_equal(*file, "-");
    if (count == 0)
        return fail(error, EXIT_USAGE, "report needs a saved report; -o FILE.json saves one");
    if (from_input > 1)
        return fail(error, EXIT_USAGE, "standard input can hold only one of the reports");
    if (count > 1 && options->matrix)
        return fail(error, EXIT_USAGE,
                    "--matrix shows the runtimes of one report; several get a column each anyway");
    if (count > 1 && options->given & TAKES_LISTING)
        return fail(error, EXIT_USAGE, "--by, --sort and --top arrange the table of one report");
    if (count > 1 && options->title)
        return fail(error, EXIT_USAGE, "--title names one report");
    if (count > 1)
        return output_check(options, VIEW_MERGE, error);
    struct options reading = *options;
    reading.from = *options->arguments;
    return output_check(&reading, VIEW_RUN, error);
}

static bool has_sites_of_a_command(const struct report *report)
{
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        if (result->command && result->sites)
            return true;
    }
    return false;
}

static void show_one(const struct options *options, const struct report *report, GError **error)
{
    g_autoptr(GError) fault = NULL;
    struct check *check = saved_check_read(report, &fault);
    if (fault) {
        g_prefix_error(&fault, "%s: its rules are left out: ", textfile_name(*options->arguments));
        message_print(fault->message);
    }
    homes_hide_in_check(check);
    /* The rules of `check` come from a file, and those of --expect don't. */
    bool by_check = check && ((const struct finding *)check->findings->pdata[0])->file;
    struct view view = {by_check && !(options->given & (TAKES_MATRIX | TAKES_LISTING | TAKES_TITLE))
                            ? VIEW_CHECK
                            : VIEW_RUN,
                        report, check, .matrix = options->matrix};
    output_write(options, &view, error);
    check_free(check);
}

static enum exit_status report(const struct options *options, GError **error)
{
    if (!check_usage(options, error))
        return EXIT_USAGE;
    g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func(report_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (char **file = options->arguments; *file; file++) {
        struct report *loaded = report_load(*file, hide_in_saved, error);
        if (!loaded)
            return EXIT_USAGE;
        g_ptr_array_add(reports, loaded);
        g_ptr_array_add(names, homes_shown_name(*file));
    }
    if (options->given & TAKES_LISTING && !has_sites_of_a_command(*reports->pdata)) {
        fail(error, EXIT_USAGE,
             "%s has no traced or profiled command for --by, --sort or --top to arrange",
             textfile_name(*options->arguments));
        return EXIT_USAGE;
    }
    if (reports->len == 1) {
        struct report *only = *reports->pdata;
        if (options->title) {
            g_free(only->title);
            only->title = g_utf8_make_valid(options->title, -1);
        }
        show_one(options, only, error);
        return EXIT_DONE;
    }
    hidden_calls_align((struct report **)reports->pdata, reports->len);
    struct merge *merge = merge_reports(reports, (char *const *)names->pdata, error);
    if (!merge)
        return EXIT_USAGE;
    output_write(options, &(struct view){.kind = VIEW_MERGE, .merge = merge}, error);
    merge_free(merge);
    return EXIT_DONE;
}

const struct command command_report = {
    .name = "report",
    .usage = "REPORT...",
    .summary = "show a saved report, or merge several",
    .details = "One report is shown as its run showed it, in any format. Several get a column\n"
               "each, named by their labels, with the odd ones out marked. - is standard input.\n",
    .examples = "  callcost report run.json --matrix\n"
                "  callcost report run.json -o run.html -o chart.svg\n"
                "  callcost report trace.json --by package --top 30\n"
                "  callcost report fleet/*.json\n",
    .groups = TAKES_LISTING | TAKES_MATRIX | TAKES_TITLE | TAKES_OUTPUT,
    .run = report,
};
