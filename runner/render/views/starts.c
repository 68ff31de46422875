#include "render/views/starts.h"

#include "render/start_words.h"
#include "render/text.h"
#include "render/timeline.h"
#include "render/words.h"
#include "report/figure.h"

enum { TERMINAL_ROWS = 8, MARKDOWN_ROWS = 15, PAGE_ROWS = 50, STARTERS_ON_PAGE = 5 };
enum { TERMINAL_WORDS = 40, OTHER_WORDS = 60 }; /* columns */

/* The starts of one program; or of those, the ones from one line or program. */
struct group {
    char *name;
    double count, wall_ns, own_ns;
    const struct start *longest;
    GPtrArray *starts; /* struct start * */
};

static void group_free(void *data)
{
    struct group *group = data;
    g_free(group->name);
    g_ptr_array_unref(group->starts);
    g_free(group);
}

static int largest_first(const void *a, const void *b, void *by_count)
{
    const struct group *x = *(struct group *const *)a, *y = *(struct group *const *)b;
    if (by_count && x->count != y->count)
        return x->count < y->count ? 1 : -1;
    return (x->own_ns < y->own_ns) - (x->own_ns > y->own_ns);
}

typedef char *namer(const struct result *result, const struct start *start);

static char *name_of_program(const struct result *result, const struct start *start)
{
    (void)result;
    return program_words(start->program, start->is_fork);
}

static char *name_of_starter(const struct result *result, const struct start *start)
{
    return starter_words(result, start->site);
}

static GPtrArray *grouped(const struct result *result, const GPtrArray *starts, namer *name_of,
                          bool by_count)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < starts->len; i++) {
        const struct start *start = starts->pdata[i];
        g_autofree char *name = name_of(result, start);
        struct group *group = g_hash_table_lookup(by_name, name);
        if (!group) {
            group = g_new(struct group, 1);
            *group = (struct group){g_steal_pointer(&name), 0, 0, 0, start, g_ptr_array_new()};
            g_hash_table_insert(by_name, group->name, group);
            g_ptr_array_add(groups, group);
        }
        group->count += start->count;
        group->wall_ns += start->wall_ns;
        group->own_ns += start->own_ns;
        group->longest = start->own_ns > group->longest->own_ns ? start : group->longest;
        g_ptr_array_add(group->starts, (void *)start);
    }
    g_ptr_array_sort_with_data(groups, largest_first, GINT_TO_POINTER(by_count));
    return groups;
}

static struct row *add_figures(struct table *table, const struct group *group, enum tone tone)
{
    struct row *row = add_row(table, NULL);
    enum tone other = tone == TONE_STRONG ? TONE_PLAIN : tone;
    add_cell(row, tone, "%s", figure_duration(group->own_ns).text)->value = group->own_ns;
    add_cell(row, other, "%s", figure_duration(group->wall_ns).text)->value = group->wall_ns;
    add_cell(row, other, "%s", figure_whole(group->count).text)->value = group->count;
    return row;
}

static void add_words(const struct article *article, struct row *row, const struct group *group)
{
    g_autofree char *words = brief_arguments_words(
        &group->longest->words, article->medium == MEDIUM_TERMINAL ? TERMINAL_WORDS : OTHER_WORDS);
    add_cell(row, TONE_FAINT, "%s", words);
}

static void add_program(const struct article *article, struct table *table,
                        const struct group *program, const GPtrArray *starters)
{
    const struct group *first = starters->pdata[0];
    struct row *row = add_figures(table, program, TONE_STRONG);
    g_autofree char *name = text_shortened(program->name, TERMINAL_WORDS);
    add_cell(row, TONE_PLAIN, "%s", name);
    g_autoptr(GString) who = g_string_new(*first->name ? first->name : "?");
    if (starters->len > 1)
        g_string_append_printf(who, " and %s more", figure_whole(starters->len - 1).text);
    add_cell(row, TONE_PLAIN, "%s", who->str);
    add_words(article, row, first);
    guint shown = article->medium == MEDIUM_PAGE && starters->len > 1 ? STARTERS_ON_PAGE : 0;
    for (guint i = 0; i < MIN(shown, starters->len); i++) {
        const struct group *starter = starters->pdata[i];
        row = add_figures(table, starter, TONE_FAINT);
        add_blank(row);
        add_cell(row, TONE_FAINT, "· %s", *starter->name ? starter->name : "?");
        add_words(article, row, starter);
    }
}

bool starts_lead(const struct result *result)
{
    const GArray *starts = result->command->starts;
    double wall_ns = 0;
    for (guint i = 0; starts && i < starts->len; i++) {
        const struct start *start = &g_array_index(starts, struct start, i);
        wall_ns += start->is_fork ? 0 : start->wall_ns;
    }
    return wall_ns > result->command->wall_ns / 2;
}

void add_starts(struct article *article, const struct result *result, const struct listing *listing)
{
    const GArray *starts = result->command->starts;
    if (article->medium == MEDIUM_PAGE && has_timeline(result) &&
        result->command->timeline->spans->len > 1)
        add_timeline(article, result);
    if (!starts || starts->len == 0)
        return;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < starts->len; i++)
        g_ptr_array_add(all, &g_array_index(starts, struct start, i));
    bool by_count = listing->is_sort_given && listing->sort == UNIT_COUNT;
    g_autoptr(GPtrArray) programs = grouped(result, all, name_of_program, by_count);
    guint most = article->medium == MEDIUM_TERMINAL   ? TERMINAL_ROWS
                 : article->medium == MEDIUM_MARKDOWN ? MARKDOWN_ROWS
                                                      : PAGE_ROWS;
    guint shown = listing->top ? listing->top : most + (programs->len == most + 1);
    struct table *table = add_table(article);
    add_column(table, COLUMN_RIGHT | COLUMN_KEY, "own time");
    add_column(table, COLUMN_RIGHT | COLUMN_KEY, "wall time");
    add_column(table, COLUMN_RIGHT | COLUMN_KEY, "starts");
    add_column(table, COLUMN_KEY | COLUMN_CODE | COLUMN_WRAPS, "program");
    add_column(table, COLUMN_CODE | COLUMN_WRAPS, "started by");
    add_column(table, COLUMN_CODE | COLUMN_OPTIONAL, "such as");
    struct group rest = {0};
    for (guint i = 0; i < programs->len; i++) {
        const struct group *program = programs->pdata[i];
        if (i < shown) {
            g_autoptr(GPtrArray) starters =
                grouped(result, program->starts, name_of_starter, by_count);
            add_program(article, table, program, starters);
        } else {
            rest.own_ns += program->own_ns;
            rest.count += program->count;
            rest.wall_ns += program->wall_ns;
        }
    }
    if (shown < programs->len)
        add_cell(add_figures(table, &rest, TONE_FAINT), TONE_FAINT, "in %s more program%s",
                 figure_whole(programs->len - shown).text, plural(programs->len - shown));
}
