#include "base/textfile.h"
#include "catalog/config.h"
#include "cli/command.h"
#include "cli/expect.h"
#include "cli/hiding.h"
#include "cli/homes.h"
#include "cli/init.h"
#include "cli/outdated.h"
#include "cli/output.h"
#include "cli/session.h"
#include "gate/rule.h"
#include "report/json.h"
#include "versus/findings.h"

#include <math.h>

static GPtrArray *parse_rules(const struct config *config, GError **error)
{
    const char *file = textfile_name(config->path);
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_free);
    for (guint i = 0; i < config->expectations->len; i++) {
        const struct expectation *written = config->expectations->pdata[i];
        struct rule *rule = rule_parse(written->rule, error);
        if (!rule) {
            g_prefix_error(error, "%s:%u: ", file, written->line);
            return NULL;
        }
        rule->pattern = g_strdup(written->pattern);
        rule->file = g_strdup(file);
        rule->line = written->line;
        g_ptr_array_add(rules, rule);
    }
    return g_steal_pointer(&rules);
}

static GPtrArray *select_probes(const struct options *options, struct catalog *catalog,
                                const GPtrArray *rules, GError **error)
{
    /* A comparison needs no rule. */
    g_autoptr(GPtrArray) probes =
        *options->versus ? catalog_users_probes(catalog) : g_ptr_array_new();
    for (guint i = 0; i < rules->len; i++) {
        const struct rule *rule = rules->pdata[i];
        g_autoptr(GPtrArray) selected =
            catalog_select(catalog, (char *[]){rule->pattern, NULL}, error);
        if (!selected) {
            rule_blame(rule, error);
            return NULL;
        }
        g_ptr_array_extend(probes, selected, NULL, NULL);
        for (guint n = 0; rule->field == FIELD_RATIO && n < selected->len; n++)
            expect_add_reference(catalog, selected->pdata[n], probes);
    }
    catalog_sort(catalog, probes);
    return g_steal_pointer(&probes);
}

/* Leaves out the half that no rule reads, unless the other options need it. */
static struct options narrowed(const struct options *options, const GPtrArray *rules)
{
    struct options narrow = *options;
    bool times = options->plan.channel->why_no_tracing || options->plan.detail ||
                 !isnan(options->max_slowdown);
    for (char **condition = options->versus; *condition; condition++)
        times |= !g_str_has_prefix(*condition, "git:"); /* its cost is what it is given for */
    narrow.rules = rules;
    narrow.plan.gated = rules_read_counts(rules) || *options->versus;
    bool counts = options->plan.explain || options->plan.detail || narrow.plan.gated;
    for (guint i = 0; i < rules->len; i++) {
        enum field field = ((const struct rule *)rules->pdata[i])->field;
        times |= field == FIELD_RATIO || field == FIELD_NS;
    }
    narrow.plan.only_accounts = options->plan.detail ? 0 : rules_need_only_accounts(rules);
    narrow.plan.detail |= rules_need_detail(rules);
    narrow.plan.no_time |= !times && !options->plan.no_count;
    narrow.plan.no_count |= !counts && !options->plan.no_time;
    narrow.plan.narrowed = !options->plan.no_time && !options->plan.no_count;
    return narrow;
}

static struct report *measure(const struct options *options, const struct config *config,
                              const GPtrArray *rules, enum exit_status *status, GError **error)
{
    if (!expect_known_names(rules, NULL, error))
        return NULL;
    struct options narrow = narrowed(options, rules);
    narrow.file = config->path;
    struct catalog *catalog = session_catalog(&narrow, error);
    g_autoptr(GPtrArray) probes = NULL;
    if (catalog && config_add_probes(config, catalog, error))
        probes = select_probes(options, catalog, rules, error);
    struct report *report = probes ? session_measure(&narrow, catalog, probes, error) : NULL;
    if (report)
        *status = session_status(report, probes);
    catalog_free(catalog);
    return report;
}

/* Of a saved report, or with NULL of the command line: whether one starts like that. */
static bool has_condition(const struct options *options, const struct report *saved,
                          const char *start)
{
    for (guint i = 0; saved && i < saved->results->len; i++) {
        const struct versus *versus = ((const struct result *)saved->results->pdata[i])->versus;
        if (versus && g_str_has_prefix(versus->condition, start))
            return true;
    }
    for (char **condition = options->versus; !saved && *condition; condition++)
        if (g_str_has_prefix(*condition, start))
            return true;
    return false;
}

static bool has_work(const struct options *options, const struct config *config,
                     const struct report *saved, GError **error)
{
    bool compares = has_condition(options, saved, "");
    bool gates = has_condition(options, saved, "git:") || !isnan(options->max_slowdown);
    if (config->expectations->len == 0 && !(compares && gates && config->probes->len > 0))
        return fail(error, EXIT_USAGE,
                    "%s: there are no rules under `expect`, so nothing to check%s",
                    textfile_name(config->path),
                    !compares ? "; write some with --init, or compare with --versus git:REV"
                    : !gates  ? "; to gate a condition's time, add --max-slowdown"
                              : "");
    return compares || isnan(options->max_slowdown) ||
           fail(
               error, EXIT_USAGE,
               "--max-slowdown needs times to hold against: add --versus, as in --versus git:main");
}

static enum exit_status judge(const struct options *options, const struct config *config,
                              GError **error)
{
    g_autoptr(GPtrArray) rules = parse_rules(config, error);
    if (!rules || (!options->from && !has_work(options, config, NULL, error)))
        return EXIT_USAGE;
    enum exit_status status = EXIT_DONE;
    struct report *report = options->from ? report_load(options->from, hide_in_saved, error)
                                          : measure(options, config, rules, &status, error);
    if (report && options->from)
        outdated_add_missing(report, config);
    if (!report || (options->from && !has_work(options, config, report, error)) ||
        !expect_known_names(rules, report, error) || !check_can_judge(report, rules, error)) {
        report_free(report);
        return EXIT_USAGE;
    }
    struct check *check = check_report(report, rules);
    versus_add_findings(check, report, options->max_slowdown);
    if (options->from)
        outdated_void_changed(check, report, config);
    homes_hide_in_check(check);
    output_write(options, &(struct view){.kind = VIEW_CHECK, .report = report, .check = check},
                 error);
    status = MAX(status, check_status(check));
    check_free(check);
    report_free(report);
    return status;
}

static bool check_usage(const struct options *options, const char *file, GError **error)
{
    if (options->from &&
        options->given & (TAKES_MEASURE | TAKES_VERSUS | TAKES_CATALOG | TAKES_LABEL))
        return fail(error, EXIT_USAGE,
                    "--from judges a saved report, so it takes no options about measuring");
    if (options->init)
        return !(options->given & (TAKES_VERSUS | TAKES_COMPARE)) ||
               fail(error, EXIT_USAGE, "--init writes rules, and compares nothing");
    if (options->all)
        return fail(error, EXIT_USAGE,
                    "check measures the probes that have rules; --all is for --init");
    if (g_strv_length(options->arguments) + (options->file != NULL) > 1)
        return fail(error, EXIT_USAGE, "check takes one file of rules; %s",
                    options->command ? "`check --init -- COMMAND` puts a command into it"
                                     : "a report goes after --from");
    if (g_str_equal(file, "-") && g_strcmp0(options->from, "-") == 0)
        return fail(error, EXIT_USAGE, "standard input can't hold both the rules and the report");
    if (!*options->arguments && !options->file && !g_file_test(file, G_FILE_TEST_EXISTS))
        return fail(error, EXIT_USAGE, "there is no %s here; `callcost check --init` writes one",
                    file);
    return true;
}

static enum exit_status check(const struct options *options, GError **error)
{
    const char *file = *options->arguments ? *options->arguments
                       : options->file     ? options->file
                                           : RULES_FILE;
    if (!check_usage(options, file, error))
        return EXIT_USAGE;
    if (options->init)
        return init_rules(options, error);
    struct config *config = config_load(file, error);
    enum exit_status status = EXIT_USAGE;
    if (config && output_check(options, VIEW_CHECK, error))
        status = judge(options, config, error);
    config_free(config);
    return status;
}

const struct command command_check = {
    .name = "check",
    .usage = "[FILE] [--from REPORT] | --init [PATTERN... | -- COMMAND]",
    .summary = "check calls and commands against rules or a git revision",
    .details = "Checks the rules of FILE (default callcost.yml), and shows each with the value\n"
               "that was observed. This runs the code in the file. A rule whose value is unknown\n"
               "never passes. With --versus git:REV, it also fails if a count is higher than at\n"
               "that revision, and the file needs no rules.\n"
               "--init writes rules from what it counts, over five runs for a command. It adds\n"
               "those that callcost.yml lacks, or with -f prints them.\n"
               "A rule is FIELD OP VALUE. The counts are syscalls (on the calling thread), total\n"
               "(on all threads), first_call, and for a command steady, repeatable and\n"
               "repeatable_steady. Add .NAME to count one system call, as in total.openat. The\n"
               "other fields are path, cached, stale, ratio, ns, instructions, faults, switches,\n"
               "allocations and allocated_bytes.\n",
    .examples = "  callcost check --init pid/rust clock/rust\n"
                "  callcost check --init -- node app.js\n"
                "  callcost check --versus git:main --max-slowdown 10\n"
                "  callcost check -o junit.xml\n"
                "  callcost check rules.yml --from report.json\n",
    .groups = TAKES_CHECK | TAKES_FILE | TAKES_MEASURE | TAKES_VERSUS | TAKES_COMPARE |
              TAKES_CATALOG | TAKES_LABEL | TAKES_OUTPUT,
    .run = check,
};
