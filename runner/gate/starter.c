#include "gate/starter.h"

#include "base/tables.h"
#include "gate/budget.h"
#include "report/figure.h"
#include "report/metric.h"
#include "report/rows.h"

#include <math.h>
#include <string.h>

#define INDENT "  "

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
    "# `repeatable` counts the system calls that every run of a command makes. A budget has\n"
    "# room where the runs differed, or where a busy machine could make them differ.\n"
    "\n";

/* One line, whatever the text holds. */
static void append_comment(GString *out, const char *indent, const char *id, const char *text)
{
    g_autofree char *line = g_strdup_printf("%.128s: %.200s", id, text);
    g_autofree char *plain = g_str_to_ascii(g_strdelimit(line, "\t\r\n", ' '), "C");
    for (char *at = plain; *at; at++)
        *at = g_ascii_isprint(*at) ? *at : '?';
    g_string_append_printf(out, "%s# %s\n", indent, g_strchomp(plain));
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

/* A probe on several CPUs gets the rules that hold on all of them. */
static GPtrArray *rules_for_all(const GPtrArray *rows)
{
    g_autoptr(GHashTable) rows_with = uses_new();
    for (guint row = 0; row < rows->len; row++) {
        g_autoptr(GPtrArray) rules = rules_for(rows->pdata[row]);
        for (guint i = 0; i < rules->len; i++)
            uses_add(rows_with, rules->pdata[i]);
    }
    GPtrArray *rules = rules_for(rows->pdata[0]);
    for (guint i = rules->len; i-- > 0;)
        if (uses_of(rows_with, rules->pdata[i]) != rows->len)
            g_ptr_array_remove_index(rules, i);
    return rules;
}

static struct starter starter_of(const GPtrArray *rows)
{
    const struct result *first = rows->pdata[0];
    const char *why = NULL;
    for (guint row = 0; !why && row < rows->len; row++)
        why = obstacle(rows->pdata[row]);
    GPtrArray *rules = why                     ? g_ptr_array_new()
                       : row_is_command(first) ? budget_rules(first)
                                               : rules_for_all(rows);
    if (!why && rules->len == 0)
        why = row_is_command(first) ? "no count is steady" : "its CPUs disagree";
    return (struct starter){g_strdup(first->id),
                            why ? g_strconcat("no rules: ", why, NULL) : g_strdup(first->call),
                            rules};
}

static void starter_free(void *data)
{
    struct starter *starter = data;
    g_free(starter->id);
    g_free(starter->remark);
    g_ptr_array_unref(starter->rules);
    g_free(starter);
}

GPtrArray *starters_of(const struct report *report)
{
    g_autoptr(GHashTable) by_id = groups_new();
    const GPtrArray *results = report->results;
    for (guint i = 0; i < results->len; i++)
        groups_add(by_id, ((const struct result *)results->pdata[i])->id, results->pdata[i]);
    GPtrArray *starters = g_ptr_array_new_with_free_func(starter_free);
    for (guint i = 0; i < results->len; i++) {
        const struct result *result = results->pdata[i];
        const GPtrArray *rows = g_hash_table_lookup(by_id, result->id);
        if (rows->pdata[0] != result || (result->command && result->command->part_of))
            continue;
        struct starter starter = starter_of(rows);
        g_ptr_array_add(starters, g_memdup2(&starter, sizeof starter));
    }
    return starters;
}

bool starters_have_rules(const GPtrArray *starters)
{
    for (guint i = 0; i < starters->len; i++)
        if (((const struct starter *)starters->pdata[i])->rules->len > 0)
            return true;
    return false;
}

void starter_append_rules(GString *out, const char *indent, const struct starter *starter)
{
    for (guint i = 0; i < starter->rules->len; i++)
        g_string_append_printf(out, "%s- %s\n", indent, (char *)starter->rules->pdata[i]);
}

void starter_append(GString *out, const char *indent, const char *key,
                    const struct starter *starter)
{
    append_comment(out, indent, starter->id, starter->remark ? starter->remark : "");
    if (starter->rules->len > 0)
        g_string_append_printf(out, "%s%s:\n", indent, key);
    g_autofree char *deeper = g_strconcat(indent, INDENT, NULL);
    starter_append_rules(out, deeper, starter);
}

char *starter_rules(const GPtrArray *starters)
{
    GString *out = g_string_new("expect:\n");
    for (guint i = 0; i < starters->len; i++) {
        const struct starter *starter = starters->pdata[i];
        starter_append(g_string_append(out, i ? "\n" : ""), INDENT, starter->id, starter);
    }
    return g_string_free(out, FALSE);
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

static void append_list(GString *out, const char *indent, const char *key, char *const *words)
{
    g_string_append_printf(out, "%s" INDENT "%s: [", indent, key);
    for (char *const *word = words; *word; word++)
        append_word(g_string_append(out, word == words ? "" : ", "), *word);
    g_string_append(out, "]\n");
}

void starter_append_command(GString *out, const char *indent, const struct starter_command *command)
{
    g_string_append_printf(out, "%s%s:\n", indent, command->id);
    append_list(out, indent, "run", command->run);
    if (*command->env)
        append_list(out, indent, "env", command->env);
    if (!*command->secrets)
        return;
    g_string_append_printf(
        out,
        "%s" INDENT "# Their values are kept out of this file. Set each in the environment of\n"
        "%s" INDENT
        "# `callcost check`, or with --env NAME=VALUE. In `run`, {{NAME}} stands for one.\n"
        "%s" INDENT
        "# If a value is no secret, write it in `run` or `env`, and take its name out here.\n",
        indent, indent, indent);
    append_list(out, indent, "secrets", command->secrets);
}

char *starter_file(const GPtrArray *starters, const struct starter_command *command)
{
    GString *out = g_string_new(introduction);
    if (command) {
        g_string_append_printf(out, "%sprobes:\n", about_commands);
        starter_append_command(out, INDENT, command);
        g_string_append_c(out, '\n');
    }
    g_autofree char *rules = starter_rules(starters);
    return g_string_free(g_string_append(out, rules), FALSE);
}
