#include "render/views/sites.h"

#include "render/site_rows.h"
#include "render/text.h"
#include "render/words.h"
#include "report/figure.h"
#include "report/grouping.h"
#include "report/nearest.h"

#include <math.h>
#include <string.h>

#define BY_CALLEE ", by "

enum { TERMINAL_ROWS = 15, MARKDOWN_ROWS = 25, PAGE_ROWS = 200, LINES_OF_A_FUNCTION = 3 };

static guint rows_shown(const struct article *article)
{
    return article->medium == MEDIUM_TERMINAL   ? TERMINAL_ROWS
           : article->medium == MEDIUM_MARKDOWN ? MARKDOWN_ROWS
                                                : PAGE_ROWS;
}

static char *program_of(const struct result *result)
{
    g_auto(GStrv) words = NULL;
    const char *first =
        g_shell_parse_argv(result->call, NULL, &words, NULL) ? words[0] : result->call;
    /* A server may put a title there, whose paths come after a blank: "nginx: master -c /etc/x". */
    bool is_path = first[strcspn(first, " /")] == '/';
    g_autofree char *name = is_path ? g_path_get_basename(first) : g_strdup(first);
    return text_shortened(name, 40);
}

void add_time_headline(struct article *article, const struct result *result)
{
    if (!row_has_unit(result, UNIT_TIME))
        return;
    const struct command_facts *facts = result->command;
    g_autofree char *program = program_of(result);
    g_autoptr(GString) run = g_string_new(program);
    if (facts->processes > 1)
        append_item(run, ", ", "%s processes", figure_whole(facts->processes).text);
    if (facts->threads > facts->processes)
        append_item(run, ", ", "%s threads", figure_whole(facts->threads).text);
    if (!isnan(facts->wall_ns))
        append_item(run, ", ", "%s", figure_duration(facts->wall_ns).text);
    g_autofree char *parts = times_words(result);
    add_paragraph(article, TONE_STRONG, "%s%s%s", run->str, *parts ? ": " : "", parts);
}

/* Which figures a table has, and which of them it is sorted by. */
struct figures {
    bool times, counts;
    enum unit unit;
};

static struct figures figures_of(const struct result *result, const struct listing *listing)
{
    return (struct figures){row_has_unit(result, UNIT_TIME), row_has_unit(result, UNIT_COUNT),
                            listing_unit(listing, result)};
}

static struct table *add_cost_table(struct article *article, struct figures figures)
{
    struct table *table = add_table(article);
    if (figures.times) {
        add_column(table, COLUMN_RIGHT | COLUMN_KEY, "time");
        add_column(table, COLUMN_RIGHT | COLUMN_KEY, "waiting");
    }
    if (figures.counts)
        add_column(table, COLUMN_RIGHT | COLUMN_KEY, "count");
    return table;
}

/* `tone` is that of the figure that it is sorted by. */
static struct row *add_cost_row(struct table *table, struct figures figures, struct cost cost,
                                enum tone tone)
{
    struct row *row = add_row(table, NULL);
    enum tone other = tone == TONE_STRONG ? TONE_PLAIN : tone;
    if (figures.times) {
        double time = cost_in(cost, UNIT_TIME), share = time > 0 ? cost.waiting_ns / time : 0;
        add_cell(row, figures.unit == UNIT_TIME ? tone : other, "%s", figure_time(time).text)
            ->value = time;
        add_cell(row, other, "%s", share >= 0.005 ? figure_percent(share).text : "")->value = share;
    }
    if (figures.counts)
        add_cell(row, figures.unit == UNIT_COUNT ? tone : other, "%s",
                 figure_whole(cost.count).text)
            ->value = cost.count;
    return row;
}

static void add_rest(struct table *table, struct figures figures, struct cost cost, guint rows,
                     const char *what)
{
    if (rows > 0)
        add_cell(add_cost_row(table, figures, cost, TONE_FAINT), TONE_FAINT, "in %s more %s%s",
                 figure_whole(rows).text, what, plural(rows));
}

static void append_longest(GString *out, const char *opening, const struct tally *waits,
                           bool with_times)
{
    enum { WAITS_NAMED = 2 };
    g_autoptr(GArray) sorted = tally_sorted(waits);
    for (guint i = 0; i < MIN(sorted->len, WAITS_NAMED); i++) {
        const struct tally_entry *wait = &g_array_index(sorted, struct tally_entry, i);
        g_autofree char *name = text_shortened(wait->name, 80);
        g_string_append_printf(out, "%s%s", i ? ", " : opening, name);
        if (with_times)
            g_string_append_printf(out, " (%s)", figure_duration(wait->amount).text);
    }
    if (sorted->len > WAITS_NAMED)
        g_string_append_printf(out, " and %u more", sorted->len - WAITS_NAMED);
}

/* Only the user knows whether a line of theirs waits for work or in the middle of a request. */
static void add_idle(struct article *article, const struct result *result)
{
    struct tally calls = {0}, lines = {0};
    g_autoptr(GPtrArray) groups = sites_grouped(result->sites, BY_SYSCALL | BY_LINE);
    for (guint i = 0; i < groups->len; i++) {
        const struct site_group *group = groups->pdata[i];
        if (!(group->idle_ns > 0))
            continue;
        tally_add(&calls, group->first->syscall, group->idle_ns);
        if (site_group_is_own(group) && group->stack->frame->handover == HANDOVER_NONE) {
            g_autofree char *line = frame_text(group->stack->frame);
            tally_add(&lines, line, group->idle_ns);
        }
    }
    g_autoptr(GString) names = g_string_new(NULL);
    append_longest(names, "in ", &calls, false);
    append_longest(names, "; yours are at ", &lines, true);
    if (calls.count > 0)
        add_paragraph(article, TONE_FAINT, "Not in these times: %s of idle waits, %s",
                      figure_duration(tally_total(&calls)).text, names->str);
    tally_clear(&calls);
    tally_clear(&lines);
}

static enum tone tone_of(const struct site_row *row)
{
    return row->is_own ? TONE_PLAIN : TONE_FAINT;
}

/* What a table of lines has room for, so that a row takes one line, or two where it has paths. */
struct room {
    bool has_places, has_paths;
    bool for_callees, for_failures, for_paths; /* the last two otherwise follow as a remark */
};

static struct room room_in(const struct article *article, struct figures figures,
                           const GPtrArray *rows)
{
    enum { GAP = 2, TIMES = 18, COUNT = 9 };
    unsigned name = strlen("system call"), syscall = name, where = 0, with_callee = 0, paths = 0;
    for (guint i = 0; i < rows->len; i++) {
        const struct site_row *row = rows->pdata[i];
        unsigned callee = *row->callee ? strlen(BY_CALLEE) + text_width(row->callee) : 0;
        name = MAX(name, strcspn(row->syscall, ", "));
        syscall = MAX(syscall, text_width(row->syscall));
        where = MAX(where, text_width(row->where));
        with_callee = MAX(with_callee, text_width(row->where) + callee);
        paths = MAX(paths, text_width(row->paths));
    }
    unsigned columns = article->columns ? article->columns : G_MAXUINT;
    unsigned others =
        figures.times * TIMES + figures.counts * COUNT + GAP + (paths ? GAP + paths : 0);
    return (struct room){where > 0, paths > 0, others + syscall + with_callee <= columns,
                         others + syscall + where <= columns, others + name + where <= columns};
}

static void add_line(struct row *row, const struct site_row *line, struct room room)
{
    int name = (int)(room.for_failures ? strlen(line->syscall) : strcspn(line->syscall, ", "));
    const char *callee = room.for_callees ? line->callee : "";
    add_cell(row, TONE_PLAIN, "%.*s", name, line->syscall);
    if (room.has_places)
        add_cell(row, tone_of(line), "%s%s%s", line->where, *callee ? BY_CALLEE : "", callee);
    if (room.has_paths && room.for_paths)
        add_cell(row, TONE_FAINT, "%s", line->paths);
    const char *rest = line->syscall + name + strspn(line->syscall + name, ", (");
    g_autofree char *failures = g_strndup(rest, strcspn(rest, ")"));
    const char *paths = room.for_paths ? "" : line->paths;
    if (*failures || *paths)
        add_remark(row, TONE_FAINT, "%s%s%s%s", failures, *failures && *paths ? "; " : "",
                   *paths ? "paths: " : "", paths);
}

static void add_lines(const struct article *article, struct table *table, struct figures figures,
                      const GPtrArray *rows, enum list_by by)
{
    struct room room = room_in(article, figures, rows);
    add_column(table, COLUMN_KEY | COLUMN_WRAPS, "system call");
    if (room.has_places)
        add_column(table, COLUMN_CODE | COLUMN_WRAPS, by == LIST_LINES ? "where" : "most at");
    if (room.has_paths && room.for_paths)
        add_column(table, COLUMN_CODE | COLUMN_WRAPS, "paths");
    for (guint i = 0; i < rows->len; i++) {
        const struct site_row *line = rows->pdata[i];
        struct room its = room;
        its.has_paths &= *line->paths || article->medium != MEDIUM_TERMINAL; /* `where` may span */
        add_line(add_cost_row(table, figures, line->cost, TONE_STRONG), line, its);
    }
}

static void add_groups(struct table *table, struct figures figures, const GPtrArray *rows,
                       enum list_by by)
{
    static const char *const titles[] = {[LIST_FUNCTIONS] = "function",
                                         [LIST_PACKAGES] = "package",
                                         [LIST_PROGRAMS] = "program",
                                         [LIST_PATHS] = "path"};
    add_column(table, COLUMN_KEY | COLUMN_CODE | COLUMN_WRAPS, "%s", titles[by]);
    add_column(table, COLUMN_WRAPS, "system calls");
    for (guint i = 0; i < rows->len; i++) {
        const struct site_row *each = rows->pdata[i];
        struct row *row = add_cost_row(table, figures, each->cost, TONE_STRONG);
        add_cell(row, tone_of(each), "%s", each->where);
        add_cell(row, TONE_PLAIN, "%s", each->syscall);
    }
}

static void add_listed(struct article *article, struct figures figures,
                       const struct site_rows *listed, enum list_by by)
{
    struct table *table = add_cost_table(article, figures);
    if (by == LIST_LINES || by == LIST_SYSCALLS)
        add_lines(article, table, figures, listed->rows, by);
    else
        add_groups(table, figures, listed->rows, by);
    add_rest(table, figures, listed->rest, listed->rest_rows, "row");
}

void add_sites(struct article *article, const struct result *result, const struct listing *listing)
{
    struct figures figures = figures_of(result, listing);
    if (!figures.times && !figures.counts)
        return;
    struct site_rows listed = site_rows(result, listing, rows_shown(article));
    g_autoptr(GPtrArray) rows = listed.rows;
    if (rows->len > 0)
        add_listed(article, figures, &listed, listing->by);
    add_idle(article, result);
    if (listing->is_sort_given && listing->sort != figures.unit)
        add_paragraph(article, TONE_FAINT, "%s",
                      figures.times ? "Sorted by time, since a profile has no counts."
                                    : "Sorted by count, since this report has no times.");
}

static int costliest_first(const void *a, const void *b, void *unit)
{
    double x = cost_in(cost_of_sites((*(struct result *const *)a)->sites), *(enum unit *)unit);
    double y = cost_in(cost_of_sites((*(struct result *const *)b)->sites), *(enum unit *)unit);
    return (x < y) - (x > y);
}

static void add_function(struct table *table, struct figures figures, const struct result *part)
{
    g_autofree char *name = text_one_line(part->call);
    add_cell(add_cost_row(table, figures, cost_of_sites(part->sites), TONE_STRONG), TONE_STRONG,
             "%s", name);
    struct site_rows listed =
        site_rows(part, &(struct listing){.sort = figures.unit}, LINES_OF_A_FUNCTION);
    g_autoptr(GPtrArray) lines = listed.rows;
    for (guint i = 0; i < lines->len; i++) {
        const struct site_row *line = lines->pdata[i];
        add_cell(add_cost_row(table, figures, line->cost, TONE_PLAIN), TONE_PLAIN, "· %s%s%s",
                 line->syscall, *line->where ? " at " : "", line->where);
    }
    if (listed.rest_rows > 0)
        add_cell(add_cost_row(table, figures, listed.rest, TONE_FAINT), TONE_FAINT, "· the rest");
}

void add_functions(struct article *article, GPtrArray *parts, const struct listing *listing)
{
    if (parts->len == 0)
        return;
    struct figures figures = figures_of(parts->pdata[0], listing);
    g_ptr_array_sort_with_data(parts, costliest_first, &figures.unit);
    struct table *table = add_cost_table(article, figures);
    add_column(table, COLUMN_KEY | COLUMN_CODE | COLUMN_WRAPS, "function, and its lines");
    guint shown = listing->top                     ? listing->top
                  : article->medium == MEDIUM_PAGE ? parts->len
                                                   : rows_shown(article);
    struct cost rest = {0};
    for (guint i = 0; i < parts->len; i++) {
        const struct result *part = parts->pdata[i];
        if (i < shown)
            add_function(table, figures, part);
        else
            cost_add(&rest, cost_of_sites(part->sites));
    }
    add_rest(table, figures, rest, parts->len - MIN(shown, parts->len), "function");
}
