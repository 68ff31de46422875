/* Two runs of a command: the lines that gained or lost time. */
#include "compare/shifts.h"
#include "render/site_rows.h"
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/figure.h"

#include <math.h>

enum { LINES_SHOWN = 10, LINES_ON_A_PAGE = 50 };

static void add_totals(struct article *article, const struct row_pair *pair)
{
    const struct command_facts *old = pair->before->command, *new = pair->after->command;
    struct cost before = cost_of_sites(pair->before->sites),
                after = cost_of_sites(pair->after->sites);
    const struct {
        const char *name;
        double before, after;
    } totals[] = {
        {pair->after->syscalls ? "The traced run" : "The run", old->wall_ns, new->wall_ns},
        {"user code", old->user_ns, new->user_ns},
        {"the kernel", before.kernel_ns, after.kernel_ns},
        {"waiting", before.waiting_ns, after.waiting_ns}};
    g_autoptr(GString) words = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++)
        if (totals[i].before + totals[i].after > 0)
            append_item(words, "; ", "%s %s → %s", totals[i].name,
                        figure_time(totals[i].before).text, figure_time(totals[i].after).text);
    add_paragraph(article, TONE_PLAIN, "%s", words->str);
}

static struct row *add_times(struct table *table, double before, double after, bool is_faint)
{
    struct row *row = add_row(table, NULL);
    enum tone tone = is_faint ? TONE_FAINT : TONE_PLAIN;
    add_cell(row,
             is_faint         ? tone
             : after > before ? TONE_WARNING
                              : TONE_GOOD,
             "%c%s", after < before ? '-' : '+', figure_duration(fabs(after - before)).text)
        ->value = after - before;
    add_cell(row, tone, "%s", figure_time(before).text)->value = before;
    add_cell(row, tone, "%s", figure_time(after).text)->value = after;
    return row;
}

static void add_lines(struct article *article, const struct shifts *shifts)
{
    struct table *table = add_table(article);
    add_column(table, COLUMN_KEY | COLUMN_RIGHT, "change");
    add_column(table, COLUMN_KEY | COLUMN_RIGHT, "before");
    add_column(table, COLUMN_KEY | COLUMN_RIGHT, "after");
    add_column(table, COLUMN_KEY | COLUMN_WRAPS, "system call");
    add_column(table, COLUMN_CODE | COLUMN_WRAPS, "where");
    bool names_program = sites_have_several_programs(shifts->pair->before->sites) ||
                         sites_have_several_programs(shifts->pair->after->sites);
    guint most = article->medium == MEDIUM_PAGE ? LINES_ON_A_PAGE : LINES_SHOWN;
    double rest_before = 0, rest_after = 0;
    for (guint i = 0; i < shifts->lines->len; i++) {
        const struct shift *shift = &g_array_index(shifts->lines, struct shift, i);
        if (i >= most) {
            rest_before += shift->before_ns;
            rest_after += shift->after_ns;
            continue;
        }
        g_autofree char *name =
            text_one_line(((const struct site *)shift->sites->pdata[0])->syscall);
        g_autofree char *where = where_words(shift->sites, names_program);
        struct row *row = add_times(table, shift->before_ns, shift->after_ns, false);
        add_cell(row, TONE_PLAIN, "%s", name);
        add_cell(row, TONE_PLAIN, "%s", where);
    }
    if (shifts->lines->len > most)
        add_cell(add_times(table, rest_before, rest_after, true), TONE_FAINT, "in %s more row%s",
                 figure_whole(shifts->lines->len - most).text, plural(shifts->lines->len - most));
}

void add_shifts(struct article *article, const struct view *view)
{
    const GPtrArray *all = view->comparison->shifts;
    for (guint i = 0; i < all->len; i++) {
        const struct shifts *shifts = all->pdata[i];
        add_heading(article, "Lines of %s that gained or lost time", shifts->pair->id);
        add_totals(article, shifts->pair);
        if (article->medium == MEDIUM_PAGE && shifts->lines->len > 0)
            add_flame_of_change(article, shifts->pair->before, shifts->pair->after);
        add_lines(article, shifts);
    }
    if (all->len > 0)
        add_paragraph(article, TONE_FAINT, "Each time is of one run, and varies from run to run.");
}
