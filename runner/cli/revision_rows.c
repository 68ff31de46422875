#include "cli/revision_rows.h"

#include "base/intern.h"
#include "base/paths.h"
#include "compare/versus.h"

#include <math.h>
#include <stdlib.h>

/* One name in every copy, or the work of what leads Python there would seem to be new in each. */
#define HOOKS_FOLDER "callcost/revision"

struct way_home {
    const struct project_copy *copy;
    const char *project;
    const char *hooks;       /* the copy's folder of callcost's own code */
    bool paths_are_relative; /* to the project, as a command's are */
    const char *strayed_to;  /* a file of the working tree that it ran; or NULL */
};

static void name_tree(char **text, const struct way_home *way, bool is_relative)
{
    if (!*text)
        return;
    GString *named = g_string_new(*text);
    g_string_replace(named, way->copy->root, way->copy->top, 0);
    g_string_replace(named, way->hooks, HOOKS_FOLDER, 0);
    const char *rest = is_relative ? paths_below(named->str, way->project) : NULL;
    if (rest && *rest)
        g_string_erase(named, 0, rest + 1 - named->str);
    g_free(*text);
    *text = g_string_free(named, FALSE);
}

static void bring_sites_home(const GPtrArray *sites, struct way_home *way)
{
    for (guint i = 0; sites && i < sites->len; i++) {
        const struct site *site = sites->pdata[i];
        for (guint k = 0; k < site->paths->len; k++)
            name_tree((char **)&site->paths->pdata[k], way, way->paths_are_relative);
        for (guint k = 0; k < site->stack->len; k++) {
            struct source_line *frame = &g_array_index(site->stack, struct source_line, k);
            if (!frame->file)
                continue;
            if (paths_below(frame->file, way->hooks))
                frame->author = AUTHOR_RUNTIME;
            if (frame->author == AUTHOR_USER && project_copy_replaces(way->copy, frame->file))
                way->strayed_to = frame->file;
            g_autofree char *file = g_strdup(frame->file);
            name_tree(&file, way, true);
            frame->file = intern(file);
        }
    }
}

static void bring_steps_home(const GPtrArray *steps, const struct way_home *way)
{
    for (guint i = 0; steps && i < steps->len; i++) {
        const GPtrArray *paths = ((const struct step *)steps->pdata[i])->paths;
        for (guint k = 0; k < paths->len; k++)
            name_tree((char **)&paths->pdata[k], way, false);
    }
}

static void skip(struct result *row, char *reason)
{
    row->status = STATUS_OK; /* or an earlier reason would stay */
    g_clear_pointer(&row->reason, g_free);
    result_give_up(row, STATUS_SKIPPED, reason);
    row->versus->median = row->versus->low = row->versus->high = NAN;
    g_free(reason);
}

void revision_row_bring_home(struct result *row, const struct project_copy *copy,
                             const char *project)
{
    g_autofree char *folder = realpath(project ? project : ".", NULL);
    g_autofree char *hooks = g_build_filename(copy->notes, "revision", NULL);
    struct way_home way = {copy, folder ? folder : copy->top, hooks, row->command != NULL, NULL};
    name_tree(&row->reason, &way, false);
    name_tree(&row->returned, &way, false);
    for (guint i = 0; i < row->warnings->len; i++)
        name_tree(&((struct warning *)row->warnings->pdata[i])->message, &way, false);
    if (row->explain) {
        name_tree(&row->explain->loop, &way, false);
        bring_steps_home(row->explain->first_call, &way);
        bring_steps_home(row->explain->later_call, &way);
    }
    bring_sites_home(row->sites, &way);
    bring_sites_home(row->first_call_sites, &way);
    if (way.strayed_to)
        skip(row, g_strdup_printf("it ran the working tree's %s and not the copy's; name the "
                                  "project's code by a relative path",
                                  way.strayed_to));
}

void revision_row_skip_stale(struct result *row, const char *source)
{
    skip(row, g_strdup_printf("the plain row runs an install that is older than the working "
                              "tree's %s; install it again, or with `pip install -e`",
                              source));
}

void revision_row_lend_sites(struct result *row, struct report *report)
{
    for (guint i = 0; row->sites && i < report->results->len; i++) {
        struct result *plain = report->results->pdata[i];
        if (!g_str_equal(plain->id, row->versus->to) || plain->cpu != row->cpu || !plain->sites)
            continue;
        g_autoptr(GPtrArray) changes = versus_changes(plain, row);
        if (changes->len == 0) {
            GPtrArray *installed = plain->sites;
            plain->sites = row->sites;
            row->sites = installed;
        }
    }
}

static void settle_failure(const struct contrast *contrast, const char *why_no_copy)
{
    struct result *row = (struct result *)contrast->row;
    const struct result *copy = contrast->after;
    bool has_copy = copy != contrast->plain;
    row->versus->is_new &= has_copy && copy->status == STATUS_OK;
    if (row->versus->is_new)
        skip(row,
             g_strdup_printf("new, and can't be run at %s: %s", contrast->revision, row->reason));
    else if (!has_copy)
        skip(row,
             g_strdup_printf("%s can't run it, and no copy of the working tree shows why (%s): %s",
                             contrast->revision, why_no_copy, row->reason));
    else if (copy->status == STATUS_OK)
        skip(row, g_strdup_printf("%s has this probe too, but can't run it here: %s",
                                  contrast->revision, row->reason));
    else
        skip(row, g_strdup_printf("it needs files that git ignores, which --build can make, since "
                                  "it fails in a copy of the working tree too: %s",
                                  copy->reason));
}

void revision_rows_settle(struct report *report, const char *why_no_copy)
{
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) contrasts = contrasts_of(report);
    for (guint i = 0; i < contrasts->len; i++) {
        const struct contrast *contrast = contrasts->pdata[i];
        if (contrast->plain->status != STATUS_OK)
            contrast->row->versus->is_new = false;
        else if (contrast->revision && contrast->row->status == STATUS_FAILED)
            settle_failure(contrast, why_no_copy ? why_no_copy : "it is built in");
        else if (contrast_is_of_copies(contrast))
            g_hash_table_add(needed, (void *)contrast->after);
    }
    for (guint i = report->results->len; i-- > 0;) {
        const struct result *row = report->results->pdata[i];
        if (row->versus && g_str_equal(row->versus->condition, VERSUS_COPY) &&
            !g_hash_table_contains(needed, row))
            g_ptr_array_remove_index(report->results, i);
    }
}
