/* A whole command: what its system calls cost, at which lines, and which were avoidable. */
#include "render/text.h"
#include "render/views/sites.h"
#include "render/views/starts.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"

#include <math.h>

enum { LONGEST_COMMAND = 200, NAMES_SHOWN = 4 };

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

/* From here on, a wait for a traced thread is off by more than any other time. */
#define BENDING_SLOWDOWN 1.25

static void add_summary(struct article *article, const struct result *result)
{
    const struct command_facts *facts = result->command;
    double count = result->syscalls->per_call;
    bool has_times = row_has_unit(result, UNIT_TIME);
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "%s system call%s", figure_whole(count).text, count == 1 ? "" : "s");
    if (!isnan(facts->processes))
        g_string_append_printf(out, " in %s process%s", figure_whole(facts->processes).text,
                               facts->processes == 1 ? "" : "es");
    if (!has_times && facts->threads > facts->processes)
        g_string_append_printf(out, " with %s threads", figure_whole(facts->threads).text);
    if (!has_times && !isnan(facts->entry_ns))
        g_string_append_printf(out, "; entering the kernel alone takes %s of %s time",
                               figure_duration(count * facts->entry_ns).text,
                               count == 1 ? "its" : "their");
    if (!isnan(facts->slowdown))
        g_string_append_printf(out, "; tracing made it about %.*f times as slow",
                               facts->slowdown < 9.95, facts->slowdown);
    add_paragraph(article, has_times ? TONE_PLAIN : TONE_STRONG, "%s", out->str);
    if (facts->slowdown >= BENDING_SLOWDOWN && facts->threads > 1)
        add_paragraph(article, TONE_FAINT,
                      "Tracing also lengthens waits for other threads and processes; callcost "
                      "profile hardly does.");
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

bool has_only_commands(const struct report *report)
{
    for (guint i = 0; i < report->results->len; i++)
        if (!((const struct result *)report->results->pdata[i])->command)
            return false;
    return report->results->len > 0;
}

static void add_command(struct article *article, const struct result *result,
                        const struct listing *listing)
{
    g_autofree char *line = text_shortened(result->call, LONGEST_COMMAND);
    g_autofree char *env = env_words(result->env);
    if (!g_str_equal(result->id, TRACE_ID) && !g_str_equal(result->id, PROFILE_ID))
        add_heading(article, "%s: %s", result->id, line);
    else if (article->medium != MEDIUM_TERMINAL)
        add_heading(article, "%s", line);
    add_time_headline(article, result);
    if (result->syscalls)
        add_summary(article, result);
    if (result->time)
        add_time(article, result->time);
    if (*env)
        add_paragraph(article, TONE_FAINT, "With %s", env);
    if (starts_lead(result))
        add_starts(article, result, listing);
    if (article->medium == MEDIUM_PAGE)
        add_flame(article, result);
    if (article->medium == MEDIUM_PAGE) /* whose table is long */
        add_wastes(article, result);
    add_sites(article, result, listing);
    if (!starts_lead(result))
        add_starts(article, result, listing);
    if (article->medium != MEDIUM_PAGE)
        add_wastes(article, result);
}

void add_commands(struct article *article, const struct view *view)
{
    const GPtrArray *results = view->report->results;
    for (guint i = 0; i < results->len;) {
        const struct result *result = results->pdata[i++];
        if (!result->command)
            continue;
        add_command(article, result, &view->listing);
        g_autoptr(GPtrArray) parts =
            g_ptr_array_new(); /* the rows of --per follow their command's */
        for (; i < results->len; i++) {
            struct result *part = results->pdata[i];
            if (!part->command || !part->command->part_of || !part->sites)
                break;
            g_ptr_array_add(parts, part);
        }
        add_functions(article, parts, &view->listing);
    }
}
