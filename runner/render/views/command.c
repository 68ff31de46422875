/* A whole command: how many system calls it made, from which lines, and which were avoidable. */
#include "render/site_rows.h"
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"

#include <math.h>

enum { TERMINAL_ROWS = 15, MARKDOWN_ROWS = 25, PAGE_ROWS = 200, WASTES_SHOWN = 5 };
enum { LONGEST_COMMAND = 200, NAMES_SHOWN = 4, NAMES_OF_A_FUNCTION = 3 };

static guint rows_shown(const struct article *article)
{
    return article->medium == MEDIUM_TERMINAL   ? TERMINAL_ROWS
           : article->medium == MEDIUM_MARKDOWN ? MARKDOWN_ROWS
                                                : PAGE_ROWS;
}

static char *largest_words(const struct tally *counts, guint most)
{
    g_autoptr(GArray) sorted = tally_sorted(counts);
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < MIN(sorted->len, most); i++) {
        const struct tally_entry *entry = &g_array_index(sorted, struct tally_entry, i);
        append_item(out, ", ", "%s %.80s", figure_whole(entry->amount).text, entry->name);
    }
    if (sorted->len > most)
        g_string_append_printf(out, " and %u more", sorted->len - most);
    return text_one_line(out->str);
}

static void add_summary(struct article *article, const struct result *result)
{
    const struct command_facts *facts = result->command;
    double count = result->syscalls->per_call;
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "%s system call%s", figure_whole(count).text, count == 1 ? "" : "s");
    if (!isnan(facts->processes))
        g_string_append_printf(out, " in %s process%s", figure_whole(facts->processes).text,
                               facts->processes == 1 ? "" : "es");
    if (facts->threads > facts->processes)
        g_string_append_printf(out, " with %s threads", figure_whole(facts->threads).text);
    if (!isnan(facts->entry_ns))
        g_string_append_printf(out, "; entering the kernel alone takes %s of %s time",
                               figure_duration(count * facts->entry_ns).text,
                               count == 1 ? "its" : "their");
    add_paragraph(article, TONE_STRONG, "%s", out->str);
    g_autofree char *names = largest_words(&result->syscalls->by_name, NAMES_SHOWN);
    g_autofree char *programs = largest_words(&facts->programs, NAMES_SHOWN);
    if (*names && !result_why_unknown(result, "stacks"))
        add_paragraph(article, TONE_PLAIN, "By name: %s", names);
    if (facts->programs.count > 1)
        add_paragraph(article, TONE_PLAIN, "By program: %s", programs);
}

static void add_time(struct article *article, const struct timing *time)
{
    guint runs = time->samples_ns->len;
    add_paragraph(article, TONE_PLAIN,
                  "Without tracing it takes %s (%s .. %s in %u run%s), and %s of CPU time",
                  figure_duration(time->median_ns).text, figure_duration(time->min_ns).text,
                  figure_duration(time->max_ns).text, runs, plural(runs),
                  figure_duration(time->cpu_ns).text);
}

static void add_rest(struct table *table, double count, guint rows, const char *what)
{
    struct row *row = add_row(table, NULL);
    add_cell(row, TONE_FAINT, "%s", figure_whole(count).text)->value = count;
    add_cell(row, TONE_FAINT, "in %s more %s%s", figure_whole(rows).text, what, plural(rows));
}

static void add_sites(struct article *article, const struct result *result)
{
    g_autoptr(GPtrArray) rows = site_rows(result);
    bool has_places = false, has_paths = false;
    for (guint i = 0; i < rows->len; i++) {
        has_places |= *((struct site_row *)rows->pdata[i])->where != '\0';
        has_paths |= *((struct site_row *)rows->pdata[i])->paths != '\0';
    }
    struct table *table = add_table(article);
    add_column(table, COLUMN_RIGHT | COLUMN_KEY, "count");
    add_column(table, COLUMN_KEY | COLUMN_WRAPS, "system call");
    if (has_places)
        add_column(table, COLUMN_CODE | COLUMN_WRAPS, "where");
    if (has_paths)
        add_column(table, COLUMN_CODE | COLUMN_WRAPS, "paths");
    guint shown = rows->len > rows_shown(article) + 1 ? rows_shown(article) : rows->len;
    double rest = 0;
    for (guint i = 0; i < rows->len; i++) {
        const struct site_row *each = rows->pdata[i];
        if (i >= shown) {
            rest += each->count;
            continue;
        }
        struct row *row = add_row(table, NULL);
        add_cell(row, TONE_STRONG, "%s", figure_whole(each->count).text)->value = each->count;
        add_cell(row, TONE_PLAIN, "%s", each->syscall);
        if (has_places)
            add_cell(row, each->is_own ? TONE_PLAIN : TONE_FAINT, "%s", each->where);
        if (has_paths && (*each->paths || article->medium != MEDIUM_TERMINAL))
            add_cell(row, TONE_FAINT, "%s", each->paths);
    }
    if (shown < rows->len)
        add_rest(table, rest, rows->len - shown, "row");
}

static void add_wastes(struct article *article, const GPtrArray *wastes)
{
    guint shown = article->medium == MEDIUM_PAGE ? wastes->len : MIN(wastes->len, WASTES_SHOWN);
    for (guint i = 0; i < shown; i++) {
        const struct waste *waste = wastes->pdata[i];
        g_autofree char *message = text_one_line(waste->message);
        g_autofree char *remedy =
            g_strdup_printf("%s avoidable: %s", figure_whole(waste->avoidable).text, waste->remedy);
        add_note(article, TONE_WARNING, waste->code, message, remedy);
    }
    if (shown < wastes->len)
        add_paragraph(article, TONE_FAINT, "-o trace.html has %u smaller finding%s too.",
                      wastes->len - shown, plural(wastes->len - shown));
}

static int most_calls_first(const void *a, const void *b)
{
    double x = (*(struct result *const *)a)->syscalls->per_call;
    double y = (*(struct result *const *)b)->syscalls->per_call;
    return (x < y) - (x > y);
}

/* The rows of --per, which follow the command's own. Returns the index after them. */
static guint add_functions(struct article *article, const struct report *report, guint at)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (; at < report->results->len; at++) {
        struct result *part = report->results->pdata[at];
        if (!part->command || !part->command->part_of || !part->syscalls)
            break;
        g_ptr_array_add(parts, part);
    }
    g_ptr_array_sort(parts, most_calls_first);
    struct table *table = add_table(article);
    add_column(table, COLUMN_RIGHT | COLUMN_KEY, "count");
    add_column(table, COLUMN_KEY | COLUMN_CODE | COLUMN_WRAPS, "function");
    add_column(table, COLUMN_WRAPS, "system calls");
    table->sortable = true;
    guint shown = article->medium == MEDIUM_PAGE ? parts->len : 2 * rows_shown(article);
    double rest = 0;
    for (guint i = 0; i < parts->len; i++) {
        const struct result *part = parts->pdata[i];
        double count = part->syscalls->per_call;
        if (i >= shown) {
            rest += count;
            continue;
        }
        g_autofree char *calls = largest_words(&part->syscalls->by_name, NAMES_OF_A_FUNCTION);
        g_autofree char *name = text_one_line(part->call);
        struct row *row = add_row(table, NULL);
        add_cell(row, TONE_STRONG, "%s", figure_whole(count).text)->value = count;
        add_cell(row, TONE_PLAIN, "%s", name);
        add_cell(row, TONE_PLAIN, "%s", calls);
    }
    if (shown < parts->len)
        add_rest(table, rest, parts->len - shown, "function");
    return at;
}

bool has_only_commands(const struct report *report)
{
    for (guint i = 0; i < report->results->len; i++)
        if (!((const struct result *)report->results->pdata[i])->command)
            return false;
    return report->results->len > 0;
}

static void add_command(struct article *article, const struct result *result)
{
    g_autofree char *line = text_shortened(result->call, LONGEST_COMMAND);
    g_autofree char *env = env_words(result->env);
    if (!g_str_equal(result->id, TRACE_ID))
        add_heading(article, "%s: %s", result->id, line);
    else if (article->medium != MEDIUM_TERMINAL)
        add_heading(article, "%s", line);
    if (result->syscalls)
        add_summary(article, result);
    if (result->time)
        add_time(article, result->time);
    if (*env)
        add_paragraph(article, TONE_FAINT, "With %s", env);
    if (article->medium == MEDIUM_PAGE)
        add_flame(article, result);
    if (result->waste && article->medium == MEDIUM_PAGE) /* whose table is long */
        add_wastes(article, result->waste);
    if (result->syscalls && result->sites)
        add_sites(article, result);
    if (result->waste && article->medium != MEDIUM_PAGE)
        add_wastes(article, result->waste);
}

void add_commands(struct article *article, const struct report *report)
{
    for (guint i = 0; i < report->results->len;) {
        const struct result *result = report->results->pdata[i++];
        if (!result->command)
            continue;
        add_command(article, result);
        i = add_functions(article, report, i);
    }
}
