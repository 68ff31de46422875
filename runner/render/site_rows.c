#include "render/site_rows.h"

#include "base/tables.h"
#include "render/text.h"
#include "report/figure.h"
#include "report/grouping.h"
#include "report/nearest.h"
#include "report/package.h"

#include <math.h>
#include <string.h>

enum { LONGEST_FUNCTION = 48, LONGEST_PATH = 28, ERRORS_SHOWN = 2, NAMES_SHOWN = 2 };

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
        g_string_append(out, i == 0 ? " (" : " + ");
        if (error->amount < count)
            g_string_append_printf(out, "%s ", figure_whole(error->amount).text);
        g_string_append(out, error->name);
    }
    g_string_append(out, sorted->len > 0 ? ")" : "");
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

static char *frame_words(const struct source_line *frame)
{
    g_autofree char *function = text_shortened(frame->function, LONGEST_FUNCTION);
    struct source_line shown = *frame;
    shown.function = frame->function ? function : NULL;
    g_autofree char *text = frame_text(&shown);
    return text_one_line(text);
}

char *where_words(const GPtrArray *sites, bool names_program)
{
    const struct site *first = SITE(sites, 0);
    const struct source_line *nearest = stack_nearest(first->stack);
    g_autoptr(GString) out = g_string_new(NULL);
    if (names_program && first->program &&
        !(nearest && frame_is_own(nearest) && nearest->handover != HANDOVER_STARTED) &&
        !(nearest && !nearest->file && nearest->object == first->program))
        g_string_append(out, first->program);
    if (nearest) {
        g_autofree char *text = frame_words(nearest);
        append_item(out, ": ", "%s", text);
    }
    return text_one_line(out->str);
}

static char *shared_callee_words(const GPtrArray *sites)
{
    g_autofree char *callee = callee_words(SITE(sites, 0));
    for (guint i = 1; callee && i < sites->len; i++) {
        g_autofree char *other = callee_words(SITE(sites, i));
        if (g_strcmp0(callee, other) != 0)
            g_clear_pointer(&callee, g_free);
    }
    return text_one_line(callee);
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

/* The path whose waits take most of the row's time, however rare it is: "" if those are calls
 * without one, and NULL if there is none such. */
static const char *path_waited_for(const GPtrArray *sites)
{
    g_autoptr(GPtrArray) parts = sites_split_by_path(sites);
    g_autoptr(GPtrArray) groups = sites_grouped(parts, BY_PATH);
    double whole_ns = cost_in(cost_of_sites(sites), UNIT_TIME);
    for (guint i = 0; i < groups->len; i++) {
        const struct site_group *group = groups->pdata[i];
        if (group->blocked_ns > whole_ns / 2 && group->first->path_count == 0)
            return group->name ? group->name : "";
    }
    return NULL;
}

/* A site lists only its commonest paths, so those of several together may be a lower bound. */
static char *paths_words(const GPtrArray *sites, enum unit unit)
{
    g_autoptr(GHashTable) paths = uses_new();
    g_autoptr(GHashTable) folders = uses_new();
    double most_paths = 0, most_folders = 0;
    const char *slow = unit == UNIT_TIME ? path_waited_for(sites) : NULL, *first = slow;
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
    if (!first || !*first || most_paths == 1)
        return short_path(first ? first : "");
    bool by_folder = !slow && most_paths > 3 && !g_str_has_prefix(first, "socket ");
    if (most_folders > 1 && by_folder)
        return g_strdup_printf("%s%s in %s%s folders", figure_whole(most_paths).text, more,
                               figure_whole(most_folders).text, more);
    g_autofree char *folder = g_path_get_dirname(first);
    g_autofree char *path = short_path(by_folder ? folder : first);
    if (by_folder)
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
    g_free(row->callee);
    g_free(row);
}

struct ranked {
    const struct site_group *group;
    struct cost cost;
    double amount;
};

static int costliest_first(const void *a, const void *b)
{
    double x = ((const struct ranked *)a)->amount, y = ((const struct ranked *)b)->amount;
    return (x < y) - (x > y);
}

/* struct ranked. A sampled wait for work has neither a count nor a time, and is left out. */
static GArray *rank(const GPtrArray *groups, enum unit unit)
{
    GArray *ranking = g_array_sized_new(FALSE, FALSE, sizeof(struct ranked), groups->len);
    for (guint i = 0; i < groups->len; i++) {
        const struct site_group *group = groups->pdata[i];
        struct cost cost = cost_of_sites(group->sites);
        if (cost.count > 0 || cost_in(cost, UNIT_TIME) > 0)
            g_array_append_val(ranking, ((struct ranked){group, cost, cost_in(cost, unit)}));
    }
    g_array_sort(ranking, costliest_first);
    return ranking;
}

static char *syscall_names_words(const GPtrArray *sites, enum unit unit)
{
    struct tally amounts = {0};
    for (guint i = 0; i < sites->len; i++)
        tally_add(&amounts, SITE(sites, i)->syscall, cost_in(cost_of_site(SITE(sites, i)), unit));
    g_autoptr(GArray) sorted = tally_sorted(&amounts);
    g_autoptr(GString) out = g_string_new(NULL);
    guint shown = sorted->len > NAMES_SHOWN + 1 ? NAMES_SHOWN : sorted->len;
    for (guint i = 0; i < shown; i++)
        append_item(out, ", ", "%s", g_array_index(sorted, struct tally_entry, i).name);
    if (shown < sorted->len)
        g_string_append_printf(out, " and %u more", sorted->len - shown);
    tally_clear(&amounts);
    return text_one_line(out->str);
}

static char *name_words(const char *name, const char *otherwise)
{
    return text_one_line(name ? name : otherwise);
}

/* Fills in `where` and `is_own` for what is not listed by line. */
static void name_group(struct site_row *row, const struct site_group *group, enum list_by by,
                       enum unit unit, bool names_program)
{
    row->is_own = group->name && (by != LIST_PACKAGES || g_str_equal(group->name, USERS_PACKAGE));
    if (by == LIST_FUNCTIONS) {
        row->where = group->stack ? frame_words(group->stack->frame) : g_strdup("(no stack)");
        row->is_own = site_group_is_own(group);
    } else if (by == LIST_PACKAGES) {
        row->where = name_words(group->name, "(no whole stack)");
    } else if (by == LIST_PROGRAMS) {
        row->where = name_words(group->first->program, "(unknown)");
        row->is_own = group->first->program;
    } else if (by == LIST_PATHS) {
        row->where = name_words(group->name, group->first->path_count > 0 ? "(paths not told apart)"
                                                                          : "(no path)");
    } else {
        g_autoptr(GPtrArray) lines = sites_grouped(group->sites, BY_PROGRAM | BY_LINE);
        g_autoptr(GArray) ranking = rank(lines, unit);
        const struct site_group *first = g_array_index(ranking, struct ranked, 0).group;
        row->where = where_words(first->sites, names_program);
        row->is_own = site_group_is_own(first);
    }
}

static struct site_row *row_of(const struct ranked *ranked, enum list_by by, enum unit unit,
                               bool names_program)
{
    const GPtrArray *sites = ranked->group->sites;
    struct site_row *row = g_new0(struct site_row, 1);
    row->cost = ranked->cost;
    row->syscall = by == LIST_LINES || by == LIST_SYSCALLS ? syscall_words(sites, row->cost.count)
                                                           : syscall_names_words(sites, unit);
    row->paths = by == LIST_LINES ? paths_words(sites, unit) : g_strdup("");
    row->callee = by == LIST_LINES ? shared_callee_words(sites) : g_strdup("");
    if (by == LIST_LINES) {
        row->where = where_words(sites, names_program);
        row->is_own = site_group_is_own(ranked->group);
    } else {
        name_group(row, ranked->group, by, unit, names_program);
    }
    return row;
}

struct site_rows site_rows(const struct result *result, const struct listing *listing, guint most)
{
    static const unsigned keys[] = {[LIST_LINES] = BY_SYSCALL | BY_PROGRAM | BY_LINE,
                                    [LIST_FUNCTIONS] = BY_FUNCTION,
                                    [LIST_PACKAGES] = BY_PACKAGE,
                                    [LIST_PROGRAMS] = BY_PROGRAM,
                                    [LIST_PATHS] = BY_PATH,
                                    [LIST_SYSCALLS] = BY_SYSCALL};
    enum unit unit = listing_unit(listing, result);
    g_autoptr(GPtrArray) sites = listing->by == LIST_PATHS ? sites_split_by_path(result->sites)
                                                           : g_ptr_array_ref(result->sites);
    g_autoptr(GPtrArray) groups = sites_grouped(sites, keys[listing->by]);
    g_autoptr(GArray) ranking = rank(groups, unit);
    /* The line for the rest would take the room of the one row that it stands for. */
    guint shown = listing->top ? listing->top : most + (ranking->len == most + 1);
    bool names_program = sites_have_several_programs(result->sites);
    struct site_rows rows = {.rows = g_ptr_array_new_with_free_func(row_free)};
    for (guint i = 0; i < ranking->len; i++) {
        const struct ranked *ranked = &g_array_index(ranking, struct ranked, i);
        if (i < shown) {
            g_ptr_array_add(rows.rows, row_of(ranked, listing->by, unit, names_program));
        } else {
            cost_add(&rows.rest, ranked->cost);
            rows.rest_rows++;
        }
    }
    return rows;
}
