#include "gate/starter.h"

#include "base/tables.h"
#include "gate/budget.h"
#include "report/figure.h"
#include "report/metric.h"
#include "report/rows.h"

#include <math.h>
#include <string.h>

static const char introduction[] =
    "# Rules for `callcost check`. These say what was observed when the file was made:\n"
    "# keep those that matter to you.\n"
    "#\n"
    "# A rule is FIELD OP VALUE, under a pattern that selects probes.\n"
    "#   fields     syscalls (on the calling thread) and total (on any), each also as\n"
    "#              in total.NAME; first_call, path, cached, stale, ratio, instructions, ns,\n"
    "#              faults, switches, allocations, allocated_bytes\n"
    "#   operators  == != < <= > >=\n"
    "#   values     2, 1.5, 1/4096; user, vdso, amortized, syscall; true, false\n"
    "#\n"
    "# Your own calls go under `probes`, and take rules like the built-in ones:\n"
    "#\n"
    "# probes:\n"
    "#   log/python:\n"
    "#     setup: import logging\n"
    "#     call: logging.getLogger(\"app\").debug(\"hidden\")\n"
    "\n";

static const char about_commands[] =
    "# A command's budgets have room only where its runs differed. `steady` counts the system\n"
    "# calls that its code and its files decide, and not scheduling, memory or the clock.\n"
    "\n";

static const char about_secrets[] =
    "    # Their values are kept out of this file. Set each in the environment of\n"
    "    # `callcost check`, or with --env NAME=VALUE. In `run`, {{NAME}} stands for one.\n";

/* One line, whatever the text holds. */
static void append_comment(GString *out, const char *id, const char *text)
{
    g_autofree char *line = g_strdup_printf("%.128s: %.200s", id, text);
    g_autofree char *plain = g_str_to_ascii(g_strdelimit(line, "\t\r\n", ' '), "C");
    for (char *at = plain; *at; at++)
        *at = g_ascii_isprint(*at) ? *at : '?';
    g_string_append_printf(out, "  # %s\n", g_strchomp(plain));
}

/* A fraction is an estimate, so it is held only from above, and what is unsteady not at all. */
static void add_count_rules(GPtrArray *rules, const struct metric *metric,
                            const struct result *result)
{
    struct count sum = metric_count(metric, result, NULL);
    if (isnan(sum.value))
        return;
    if (!count_is_unsteady(sum) && result->syscalls->unattributed.count == 0)
        g_ptr_array_add(rules, g_strdup_printf("%s %s %s", metric->name,
                                               count_is_whole(sum.value) ? "==" : "<=",
                                               figure_count(sum.value, sum.calls).text));
    g_autoptr(GArray) names =
        counts_pair_up(metric_read(metric, result).by_name, &(struct tally){0});
    for (guint i = 0; i < names->len; i++) {
        const struct count_pair *pair = &g_array_index(names, struct count_pair, i);
        struct count count = metric_count_of(metric, result, pair->name, pair->before);
        if (count_is_whole(count.value) && !count_is_unsteady(count) &&
            !pair->name[strspn(pair->name, G_CSET_a_2_z G_CSET_DIGITS "_")])
            g_ptr_array_add(
                rules, g_strdup_printf("%s.%s == %.0f", metric->name, pair->name, count.value));
    }
}

/* Those of --detail that were the same whole number for each call. Where it allocates, its faults
 * and sleeps depend on when the heap grows or is collected. */
static void add_memory_rules(GPtrArray *rules, const struct result *result)
{
    bool allocates = !result->detail || result->detail->allocated_bytes.per_call != 0;
    unsigned steady = allocates ? METRIC_OF_HEAP : METRIC_ACCOUNTS;
    for (const struct metric *metric = metrics; metric->name; metric++) {
        double value = metric->uses & steady ? metric_read(metric, result).value : NAN;
        if (count_is_whole(value))
            g_ptr_array_add(
                rules, g_strdup_printf("%s %s %.0f", metric->name, value ? "<=" : "==", value));
    }
}

static GPtrArray *rules_for(const struct result *result)
{
    GPtrArray *rules = g_ptr_array_new_with_free_func(g_free);
    const struct metric *own = &metrics[METRIC_SYSCALLS], *total = &metrics[METRIC_TOTAL];
    add_count_rules(rules, own, result);
    add_count_rules(rules, total, result);
    add_memory_rules(rules, result);
    if (count_is_unsteady(metric_count(own, result, NULL)))
        return rules;
    if (result->path != PATH_UNKNOWN)
        g_ptr_array_add(rules, g_strconcat("path == ", path_name(result->path), NULL));
    if (row_cached(result) != UNKNOWN)
        g_ptr_array_add(rules, g_strconcat("cached == ", truth_name(row_cached(result)), NULL));
    if (row_stale(result) == NO)
        g_ptr_array_add(rules, g_strdup("stale == false"));
    return rules;
}

/* NULL when the result can have rules. */
static const char *obstacle(const struct result *result)
{
    if (!row_ended_well(result))
        return result->reason;
    if (!result->syscalls) {
        const char *why = result_why_unknown(result, "syscalls");
        return why ? why : "system calls were not counted";
    }
    g_autoptr(GPtrArray) rules = rules_for(result);
    if (rules->len == 0 && !row_is_command(result))
        return "its count keeps moving";
    if (result->id[strspn(result->id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/@._+-=")])
        return "its id is no plain pattern";
    return NULL;
}

static bool append_command(GString *out, const GPtrArray *runs)
{
    const struct result *first = runs->pdata[0];
    g_autoptr(GString) list = g_string_new(NULL);
    bool has_rules = budget_append(list, runs);
    append_comment(out, first->id, has_rules ? first->call : "no rules: no count is steady");
    if (has_rules)
        g_string_append_printf(out, "  %s:\n%s", first->id, list->str);
    return has_rules;
}

/* A probe on several CPUs gets the rules that hold on all of them. */
static bool append_call(GString *out, const GPtrArray *rows)
{
    const struct result *first = rows->pdata[0];
    g_autoptr(GHashTable) rows_with = uses_new();
    for (guint row = 0; row < rows->len; row++) {
        g_autoptr(GPtrArray) rules = rules_for(rows->pdata[row]);
        for (guint i = 0; i < rules->len; i++)
            uses_add(rows_with, rules->pdata[i]);
    }
    g_autoptr(GPtrArray) rules = rules_for(first);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < rules->len; i++)
        if (uses_of(rows_with, rules->pdata[i]) == rows->len)
            g_string_append_printf(list, "    - %s\n", (char *)rules->pdata[i]);
    append_comment(out, first->id, list->len ? first->call : "no rules: its CPUs disagree");
    if (list->len)
        g_string_append_printf(out, "  %s:\n%s", first->id, list->str);
    return list->len > 0;
}

static bool append_probe(GString *out, const GPtrArray *rows)
{
    const struct result *first = rows->pdata[0];
    for (guint row = 0; row < rows->len; row++) {
        const char *why = obstacle(rows->pdata[row]);
        if (why) {
            g_autofree char *note = g_strconcat("no rules: ", why, NULL);
            append_comment(out, first->id, note);
            return false;
        }
    }
    return row_is_command(first) ? append_command(out, rows) : append_call(out, rows);
}

char *starter_rules(const GPtrArray *reports)
{
    g_autoptr(GHashTable) by_id = groups_new();
    for (guint run = 0; run < reports->len; run++) {
        const GPtrArray *results = ((const struct report *)reports->pdata[run])->results;
        for (guint i = 0; i < results->len; i++)
            groups_add(by_id, ((const struct result *)results->pdata[i])->id, results->pdata[i]);
    }
    const struct report *report = reports->pdata[0];
    GString *out = g_string_new("expect:\n");
    bool any = false;
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        const GPtrArray *rows = g_hash_table_lookup(by_id, result->id);
        if (rows->pdata[0] != result || (result->command && result->command->part_of))
            continue;
        g_string_append(out, i ? "\n" : "");
        any |= append_probe(out, rows);
    }
    return g_string_free(out, !any);
}

/* In double quotes, with escapes for all but printable ASCII and letters. `word` is UTF-8. */
static void append_word(GString *out, const char *word)
{
    bool is_plain = (g_ascii_isalnum(*word) || *word == '/' || *word == '.') &&
                    !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-")] &&
                    g_ascii_strcasecmp(word, "null") != 0;
    g_string_append(out, is_plain ? "" : "\"");
    for (const char *at = word; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '"' || character == '\\')
            g_string_append_printf(out, "\\%c", *at);
        else if (character == '\n')
            g_string_append(out, "\\n");
        else if (g_ascii_isprint(*at) || g_unichar_isalnum(character))
            g_string_append_unichar(out, character);
        else
            g_string_append_printf(out, character > 0xffff ? "\\U%08X" : "\\u%04X", character);
    }
    g_string_append(out, is_plain ? "" : "\"");
}

static void append_list(GString *out, const char *key, char *const *words)
{
    g_string_append_printf(out, "    %s: [", key);
    for (char *const *word = words; *word; word++)
        append_word(g_string_append(out, word == words ? "" : ", "), *word);
    g_string_append(out, "]\n");
}

char *starter_file(const char *rules, const struct starter_command *command)
{
    GString *out = g_string_new(introduction);
    if (command) {
        g_string_append_printf(out, "%sprobes:\n  %s:\n", about_commands, command->id);
        append_list(out, "run", command->run);
        if (*command->env)
            append_list(out, "env", command->env);
        if (*command->secrets) {
            g_string_append(out, about_secrets);
            append_list(out, "secrets", command->secrets);
        }
        g_string_append_c(out, '\n');
    }
    return g_string_free(g_string_append(out, rules), FALSE);
}
