#include "render/site_rows.h"

#include "base/tables.h"
#include "render/text.h"
#include "report/figure.h"
#include "report/grouping.h"
#include "report/nearest.h"

#include <math.h>
#include <string.h>

enum { LONGEST_FUNCTION = 48, LONGEST_PATH = 28, ERRORS_SHOWN = 2 };

#define SITE(sites, i) ((const struct site *)(sites)->pdata[i])

static char *syscall_words(const GPtrArray *sites, double count)
{
    struct tally errors = {0};
    for (guint i = 0; i < sites->len; i++)
        tally_merge(&errors, &SITE(sites, i)->errors);
    g_autoptr(GArray) sorted = tally_sorted(&errors);
    g_autoptr(GString) out = g_string_new(SITE(sites, 0)->syscall);
    for (guint i = 0; i < MIN(sorted->len, ERRORS_SHOWN); i++) {
        const struct tally_entry *error = &g_array_index(sorted, struct tally_entry, i);
        if (error->amount < count)
            g_string_append_printf(out, ", %s %s", figure_whole(error->amount).text, error->name);
        else
            g_string_append_printf(out, ", %s", error->name);
    }
    tally_clear(&errors);
    return text_one_line(out->str);
}

/* What the user's line called, where that is more than the system call's wrapper. */
static char *callee_words(const struct site *site)
{
    const struct stack_node *node = stack_callee(site->stack);
    const struct source_line *callee = node && node != site->stack ? node->frame : NULL;
    if (callee && callee->file && g_str_has_prefix(callee->file, "<frozen importlib"))
        return g_strdup("importlib");
    if (!callee || !frame_is_own(site->stack->nearest))
        return NULL;
    return callee->function ? text_shortened(callee->function, LONGEST_FUNCTION / 2) : NULL;
}

static char *where_words(const GPtrArray *sites, bool names_program)
{
    const struct site *first = SITE(sites, 0);
    const struct source_line *nearest = stack_nearest(first->stack);
    g_autoptr(GString) out = g_string_new(NULL);
    if (names_program && first->program && !(nearest && frame_is_own(nearest)) &&
        !(nearest && !nearest->file && nearest->object == first->program))
        g_string_append(out, first->program);
    if (nearest) {
        g_autofree char *function = text_shortened(nearest->function, LONGEST_FUNCTION);
        struct source_line shown = *nearest;
        shown.function = nearest->function ? function : NULL;
        g_autofree char *text = frame_text(&shown);
        append_item(out, ": ", "%s", text);
    }
    g_autofree char *callee = callee_words(first);
    for (guint i = 1; callee && i < sites->len; i++) {
        g_autofree char *other = callee_words(SITE(sites, i));
        if (g_strcmp0(callee, other) != 0)
            g_clear_pointer(&callee, g_free);
    }
    if (callee)
        g_string_append_printf(out, ", by %s", callee);
    return text_one_line(out->str);
}

/* Its end says most. */
static char *short_path(const char *path)
{
    g_autofree char *visible = text_one_line(path);
    const char *end = visible;
    while (text_width(end) > LONGEST_PATH && strchr(end + 1, '/'))
        end = strchr(end + 1, '/');
    g_autofree char *cut = text_shortened(end, 2 * LONGEST_PATH);
    return g_strconcat(end == visible ? "" : "…", cut, NULL);
}

/* A site lists only its commonest paths, so those of several together may be a lower bound. */
static char *paths_words(const GPtrArray *sites)
{
    g_autoptr(GHashTable) paths = uses_new();
    g_autoptr(GHashTable) folders = uses_new();
    double most_paths = 0, most_folders = 0;
    const char *first = NULL;
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = SITE(sites, i);
        most_paths = fmax(most_paths, site->path_count);
        most_folders = fmax(most_folders, site->folder_count);
        for (guint k = 0; k < site->paths->len; k++) {
            g_autofree char *folder = g_path_get_dirname(site->paths->pdata[k]);
            first = first ? first : site->paths->pdata[k];
            uses_add(paths, site->paths->pdata[k]);
            uses_add(folders, folder);
        }
    }
    const char *more = most_paths > 0 && sites->len > 1 ? "+" : "";
    most_paths = fmax(most_paths, g_hash_table_size(paths));
    most_folders = fmax(most_folders, g_hash_table_size(folders));
    if (!first || most_paths == 1)
        return short_path(first ? first : "");
    if (most_folders > 1 && most_paths > 3)
        return g_strdup_printf("%s%s in %s%s folders", figure_whole(most_paths).text, more,
                               figure_whole(most_folders).text, more);
    g_autofree char *folder = g_path_get_dirname(first);
    g_autofree char *path = short_path(most_paths > 3 ? folder : first);
    if (most_paths > 3)
        return g_strdup_printf("%s%s in %s/", figure_whole(most_paths).text, more,
                               g_str_equal(path, "/") ? "" : path);
    return g_strdup_printf("%s and %s%s more", path, figure_whole(most_paths - 1).text, more);
}

static void row_free(void *data)
{
    struct site_row *row = data;
    g_free(row->syscall);
    g_free(row->where);
    g_free(row->paths);
    g_free(row);
}

GPtrArray *site_rows(const struct result *result)
{
    g_autoptr(GPtrArray) groups = sites_grouped(result->sites, BY_SYSCALL | BY_PROGRAM | BY_LINE);
    GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);
    for (guint i = 0; i < groups->len; i++) {
        const struct site_group *group = groups->pdata[i];
        struct site_row row = {group->count, syscall_words(group->sites, group->count),
                               where_words(group->sites, result->command->programs.count > 1),
                               paths_words(group->sites), site_group_is_own(group)};
        g_ptr_array_add(rows, g_memdup2(&row, sizeof row));
    }
    return rows;
}
