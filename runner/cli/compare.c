#include "compare/compare.h"
#include "cli/command.h"
#include "cli/hidden_calls.h"
#include "cli/hiding.h"
#include "cli/homes.h"
#include "cli/output.h"
#include "report/json.h"

static bool check_usage(const struct options *options, GError **error)
{
    char **files = options->arguments;
    if (g_strv_length(files) != 2)
        return fail(error, EXIT_USAGE, "compare takes two reports, OLD and NEW%s",
                    g_strv_length(files) > 2 ? "; `callcost report` merges more" : "");
    if (g_str_equal(files[0], "-") && g_str_equal(files[1], "-"))
        return fail(error, EXIT_USAGE, "standard input can hold only one of the reports");
    return output_check(options, VIEW_COMPARISON, error);
}

static enum exit_status compare(const struct options *options, GError **error)
{
    if (!check_usage(options, error))
        return EXIT_USAGE;
    char **files = options->arguments;
    struct report *before = report_load(files[0], hide_in_saved, error);
    struct report *after = before ? report_load(files[1], hide_in_saved, error) : NULL;
    enum exit_status status = EXIT_USAGE;
    if (after) {
        g_autofree char *old_name = homes_shown_name(files[0]);
        g_autofree char *new_name = homes_shown_name(files[1]);
        hidden_calls_align((struct report *[]){before, after}, 2);
        struct comparison *comparison =
            compare_reports(before, old_name, after, new_name, options->max_slowdown);
        output_write(options, &(struct view){.kind = VIEW_COMPARISON, .comparison = comparison},
                     error);
        status = comparison_status(comparison);
        comparison_free(comparison);
    }
    report_free(before);
    report_free(after);
    return status;
}

const struct command command_compare = {
    .name = "compare",
    .usage = "OLD NEW",
    .summary = "what changed between two saved reports",
    .details = "Shows what differs in the machines, then in the calls, then in the times. It\n"
               "fails when a count rose, a path got worse, an answer went stale or a probe is no\n"
               "longer measured. Times fail it only with --max-slowdown. Where a report\n"
               "lacks what would be judged, the status is 3. - is standard input.\n",
    .examples = "  callcost compare before.json after.json\n"
                "  callcost --format json | callcost compare baseline.json -\n"
                "  callcost compare before.json after.json --max-slowdown 20\n",
    .groups = TAKES_COMPARE | TAKES_OUTPUT,
    .view = VIEW_COMPARISON,
    .run = compare,
};
