#include "gate/starter.h"

#include "base/tables.h"
#include "report/counts.h"
#include "report/figure.h"
#include "report/rows.h"

#include <string.h>

static const char introduction[] =
    "# Rules for `callcost check`. These say what was observed when the file was made:\n"
    "# keep those that matter to you.\n"
    "#\n"
    "# A rule is FIELD OP VALUE, under a pattern that selects probes.\n"
    "#   fields     syscalls, syscalls.NAME, first_call, path, cached, stale, ratio,\n"
    "#              instructions, ns\n"
    "#   operators  == != < <= > >=\n"
    "#   values     2, 1.5, 1/4096; user, vdso, amortized, syscall; true, false\n"
    "#\n"
    "# Your own calls go under `probes`, and take rules like the built-in ones:\n"
    "#\n"
    "# probes:\n"
    "#   log/python:\n"
    "#     setup: import logging\n"
    "#     call: logging.getLogger(\"app\").debug(\"hidden\")\n"
    "\n"
    "expect:\n";

/* One line, whatever the text holds. */
static void append_comment(GString *out, const char *id, const char *text)
{
    g_autofree char *line = g_strdup_printf("%.128s: %.200s", id, text);
    g_autofree char *plain = g_str_to_ascii(g_strdelimit(line, "\t\r\n", ' '), "C");
    for (char *at = plain; *at; at++)
        *at = g_ascii_isprint(*at) ? *at : '?';
    g_string_append_printf(out, "  # %s\n", g_strchomp(plain));
}

/* A fraction is an estimate, so it is held only from above. */
static void add_count_rules(GPtrArray *rules, const struct syscalls *syscalls)
{
    bool whole = count_is_whole(syscalls->per_call);
    struct figure limit = figure_count(syscalls->per_call, syscalls->calls);
    g_ptr_array_add(rules, g_strdup_printf("syscalls %s %s", whole ? "==" : "<=", limit.text));
    g_autoptr(GArray) names = counts_pair_up(&syscalls->by_name, &(struct tally){0});
    for (guint i = 0; i < names->len; i++) {
        const struct count_pair *count = &g_array_index(names, struct count_pair, i);
        if (count_is_whole(count->before) &&
            !count->name[strspn(count->name, G_CSET_a_2_z G_CSET_DIGITS "_")])
            g_ptr_array_add(rules,
                            g_strdup_printf("syscalls.%s == %.0f", count->name, count->before));
    }
}

static GPtrArray *rules_for(const struct result *result)
{
    GPtrArray *rules = g_ptr_array_new_with_free_func(g_free);
    add_count_rules(rules, result->syscalls);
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
    if (result->status != STATUS_OK)
        return result->reason;
    if (!result->syscalls) {
        const char *why = result_why_unknown(result, "syscalls");
        return why ? why : "system calls were not counted";
    }
    if (count_is_unsteady(result))
        return "its count keeps moving";
    if (result->id[strspn(result->id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/@._+-")])
        return "its id is no plain pattern";
    return NULL;
}

/* A probe on several CPUs gets the rules that hold on all of them. */
static bool append_probe(GString *out, const GPtrArray *rows)
{
    const struct result *first = rows->pdata[0];
    g_autoptr(GHashTable) rows_with = uses_new();
    for (guint row = 0; row < rows->len; row++) {
        const char *why = obstacle(rows->pdata[row]);
        if (why) {
            g_autofree char *note = g_strconcat("no rules: ", why, NULL);
            append_comment(out, first->id, note);
            return false;
        }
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

char *starter_text(const struct report *report)
{
    g_autoptr(GHashTable) by_id = groups_new();
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        groups_add(by_id, result->id, result);
    }
    GString *out = g_string_new(introduction);
    bool any = false;
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        const GPtrArray *rows = g_hash_table_lookup(by_id, result->id);
        if (rows->pdata[0] != result)
            continue;
        g_string_append(out, i ? "\n" : "");
        any |= append_probe(out, rows);
    }
    return g_string_free(out, !any);
}
