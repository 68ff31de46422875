#include "versus/rows.h"

#include "base/intern.h"
#include "base/paths.h"
#include "compare/versus.h"
#include "machine/privacy.h"
#include "render/text.h"
#include "versus/namesake.h"
#include "versus/pins.h"
#include "versus/surroundings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Takes over the reason. */
static void skip(struct result *row, char *reason)
{
    row->status = STATUS_OK; /* or an earlier reason would stay */
    g_clear_pointer(&row->reason, g_free);
    result_give_up(row, STATUS_SKIPPED, reason);
    row->versus->median = row->versus->low = row->versus->high = NAN;
    g_free(reason);
}

/* Whose files a row was seen to use. */
struct usage {
    const struct twin *twin;
    bool of_copy;
    char *of_tree; /* the first one; or NULL */
    char *missed;  /* likewise, of those that it looked for in vain and the tree has */
};

/* Whether the tree has it, and git ignores it, and it is in no cache, which a run can do without.
 */
static bool is_ignored_input(const struct repository *repository, const char *name)
{
    const char *holder = paths_find_holder(repository->ignored, name);
    g_autofree char *folder = holder ? g_build_filename(repository->top, holder, NULL) : NULL;
    return holder && paths_exist_in(repository->top, name) && !strstr(name, "__pycache__") &&
           !paths_exist_in(folder, "CACHEDIR.TAG");
}

/* A build outside the tree that the plain row has just brought up to date looks so to a copy too.
 */
static bool is_plain_rows_build(const struct copy *copy, const char *path)
{
    struct stat info;
    return copy->renewed.tv_sec && fence_is_read_only(copy->fence, path) &&
           !strstr(path, "__pycache__") && stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
           file_times_compare(info.st_mtim, copy->renewed) >= 0;
}

/* `is_opened` is for a file that was read or run, and not only looked at. Mounts lead the tree's
 * names to the copy, but not the one that a compiler wrote into a program. */
static void look_at(struct usage *usage, const char *name, bool is_opened, bool was_compiled)
{
    const struct copy *copy = usage->twin->copy;
    const char *start = usage->twin->probe->condition.folder;
    g_autofree char *path = g_canonicalize_filename(name, start);
    g_autofree char *real = paths_real(path);
    g_autofree char *view = g_build_filename(copy->place, TREE_FOLDER, NULL);
    bool is_kept_out = fence_keeps_out(copy->fence, real);
    bool is_led = copy->fence->kind == FENCE_MOUNTS && !was_compiled;
    if (is_opened && !usage->of_tree &&
        (paths_below(real, view) || (!is_kept_out && is_plain_rows_build(copy, real)) ||
         (is_kept_out && !is_led && g_file_test(real, G_FILE_TEST_IS_REGULAR))))
        usage->of_tree = g_strdup(real);
    g_autofree char *own =
        is_kept_out && is_led ? fence_relocate(copy->fence, real) : g_strdup(real);
    const char *rest = paths_below(own, copy->root);
    /* The folder that it starts in doesn't count, since runtimes look at that anyway. */
    if (!rest || !*rest || paths_below(start, own) || copy_has_installed(copy, rest + 1))
        return;
    if (g_file_test(own, G_FILE_TEST_EXISTS))
        usage->of_copy = true;
    else if (!usage->missed && is_ignored_input(copy->repository, rest + 1))
        usage->missed = g_strdup(rest + 1);
}

static void look_at_sites(struct usage *usage, const GPtrArray *sites)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) opened = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) looked_at = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; sites && i < sites->len; i++) {
        const struct site *site = sites->pdata[i];
        bool opens =
            g_str_has_prefix(site->syscall, "open") || g_str_has_prefix(site->syscall, "exec");
        const GPtrArray *lists[] = {site->paths, site->unlisted};
        for (size_t n = 0; n < G_N_ELEMENTS(lists); n++)
            for (guint k = 0; lists[n] && k < lists[n]->len; k++)
                if (g_hash_table_add(opens ? opened : looked_at, lists[n]->pdata[k]))
                    look_at(usage, lists[n]->pdata[k], opens, false);
        for (const struct stack_node *node = site->stack; node; node = node->caller) {
            const struct source_line *frame = node->frame;
            if (frame->file && g_hash_table_add(seen, (char *)frame->file))
                look_at(usage, frame->file, frame->author == AUTHOR_USER, frame->object != NULL);
        }
    }
}

static void warn_of_dependencies(struct result *row, const struct twin *twin)
{
    const struct probe *probe = twin->probe;
    g_autofree char *pin =
        twin->taken_pins
            ? g_strdup(twin->taken_pins)
            : pins_ignored(twin->copy, probe->project, probe->run ? NULL : probe->parts.language);
    if (!pin)
        return;
    g_autofree char *message = g_strdup_printf(
        "the revision has another %s, but ran with the working tree's dependencies", pin);
    warnings_add(row->warnings, VERSUS_SAME_DEPENDENCIES, message,
                 twin->taken_pins ? "download the revision's, so that it builds with them"
                                  : "have --build install the revision's into the project's "
                                    "virtual environment, node_modules or vendor");
}

static void warn_of_ignored_files(struct result *row, const struct twin *twin)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    const GPtrArray *ignored = twin->copy->repository->ignored;
    bool may_import = twin->probe->run || g_str_equal(twin->probe->parts.language, "python");
    for (guint i = 0; may_import && i < ignored->len; i++)
        if (g_str_has_suffix(ignored->pdata[i], ".py") &&
            g_hash_table_contains(twin->copy->shared, ignored->pdata[i]))
            g_ptr_array_add(files, ignored->pdata[i]);
    g_ptr_array_extend(files, twin->shared_data, NULL, NULL);
    if (files->len == 0)
        return;
    g_autofree char *names = some_names(files);
    g_autofree char *message =
        g_strdup_printf("the copy has the working tree's %s, which git ignores", names);
    warnings_add(row->warnings, "same-ignored-files", message,
                 "to compare what is generated, make it with --build");
}

static void warn_of_missed_file(struct result *row, const char *name)
{
    g_autofree char *message =
        g_strdup_printf("it looked for %s, which git ignores, so the copies ran without it", name);
    warnings_add(row->warnings, VERSUS_MISSED_FILE, message,
                 "make it with --build, or have that copy it from $CALLCOST_TREE");
}

static void warn_of_installed(struct result *row, const char *name)
{
    g_autofree char *message = g_strdup_printf(
        "it ran an installed copy of the project's %s, and not the revision's", name);
    warnings_add(row->warnings, VERSUS_UNUSED_COPY, message,
                 "install the project from this folder, as `pip install -e .` does, or name it by "
                 "a path within the project");
}

void rows_review(struct result *row, const struct twin *twin)
{
    const struct probe *probe = twin->probe;
    if (!probe->condition.folder)
        return;
    struct usage usage = {.twin = twin};
    for (char **word = probe->run; word && *word; word++)
        if (word > probe->run || strchr(*word, '/'))
            look_at(&usage, *word, false, false);
    look_at_sites(&usage, row->sites);
    look_at_sites(&usage, row->first_call_sites);
    g_autofree char *stray = usage.of_tree;
    g_autofree char *missed = usage.missed;
    if (stray) {
        row->versus->is_new = false;
        skip(row, g_strdup_printf("it asked for the working tree's %s and not the copy's; name the "
                                  "project's files by relative paths, and make them with --build",
                                  stray));
    }
    if (row->status != STATUS_OK || !probe->condition.revision)
        return;
    warn_of_dependencies(row, twin);
    warn_of_ignored_files(row, twin);
    g_autofree char *installed = installed_namesake(row, twin);
    if (installed)
        warn_of_installed(row, installed);
    else if (probe->run && row->sites && !usage.of_copy)
        warnings_add(row->warnings, VERSUS_UNUSED_COPY,
                     "it used no file of the revision, so both rows ran the same program",
                     "name the program by a path within the project, and make it with --build");
    if (probe->run && missed)
        warn_of_missed_file(row, missed);
    if (twin->copy->fence->kind == FENCE_NONE)
        warnings_add(row->warnings, "unfenced",
                     "this system allows neither a mount namespace nor Landlock, so a path to the "
                     "working tree within the revision's files led there",
                     "name the project's files by relative paths");
}

struct naming {
    const struct copy *copy;
    char *project; /* of the plain row */
    char *hook;
};

static void replace(GString *text, const struct copy *copy, const char *name, const char *by)
{
    g_autofree char *path = g_build_filename(copy->place, name, NULL);
    g_string_replace(text, path, by, 0);
}

static void rename_in(char **text, const struct naming *naming, bool is_relative)
{
    if (!*text)
        return;
    const struct copy *copy = naming->copy;
    GString *named = g_string_new(*text);
    const GArray *lists[] = {copy->fence->swaps, copy->fence->views};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (guint k = lists[i]->len; k-- > 0;) {
            const struct folder_pair *pair = &g_array_index(lists[i], struct folder_pair, k);
            g_string_replace(named, pair->stand_in, pair->original, 0);
        }
    }
    g_autofree char *around = g_path_get_dirname(copy->repository->top);
    replace(named, copy, "files", around);
    /* One name in every copy, or the work on callcost's own files would seem to be new in each. */
    g_string_replace(named, copy->place, "callcost", 0);
    const char *rest = is_relative ? paths_below(named->str, naming->project) : NULL;
    if (rest && *rest)
        g_string_erase(named, 0, rest + 1 - named->str);
    g_free(*text);
    *text = g_string_free(named, FALSE);
}

static void rename_in_frame(struct source_line *frame, const void *data)
{
    const struct naming *naming = data;
    if (!frame->file)
        return;
    if (paths_below(frame->file, naming->hook))
        frame->author = AUTHOR_RUNTIME;
    g_autofree char *file = g_strdup(frame->file);
    rename_in(&file, naming, true);
    frame->file = intern(file);
}

static void rename_in_sites(const GPtrArray *sites, const struct naming *naming, bool is_relative)
{
    for (guint i = 0; sites && i < sites->len; i++) {
        const struct site *site = sites->pdata[i];
        for (guint k = 0; k < site->paths->len; k++)
            rename_in((char **)&site->paths->pdata[k], naming, is_relative);
    }
    sites_edit_frames(sites, rename_in_frame, naming);
}

static void rename_in_steps(const GPtrArray *steps, const struct naming *naming)
{
    for (guint i = 0; steps && i < steps->len; i++) {
        const GPtrArray *paths = ((const struct step *)steps->pdata[i])->paths;
        for (guint k = 0; k < paths->len; k++)
            rename_in((char **)&paths->pdata[k], naming, false);
    }
}

/* What led it to the copy is callcost's business. */
static void restore_source(struct result *row, const struct twin *twin)
{
    g_free(row->call);
    row->call = g_strdup(twin->plain->call);
    g_free(row->before);
    row->before = g_strdup(twin->plain->before);
    g_free(row->setup_digest);
    row->setup_digest = twin->plain->run ? NULL : probe_setup_digest(twin->plain);
    g_strfreev(twin->probe->env);
    twin->probe->env = g_strdupv(twin->plain->env);
    json_decref(row->env);
    row->env = twin->probe->env && *twin->probe->env ? privacy_public_env(twin->probe->env) : NULL;
}

void rows_name_as_in_tree(struct result *row, const struct twin *twin)
{
    g_autofree char *project = paths_real(twin->plain->project ? twin->plain->project : ".");
    g_autofree char *hook = g_build_filename(twin->copy->place, HOOK_FOLDER, NULL);
    struct naming naming = {twin->copy, project, hook};
    restore_source(row, twin);
    rename_in(&row->reason, &naming, false);
    rename_in(&row->returned, &naming, false);
    for (guint i = 0; i < row->warnings->len; i++)
        rename_in(&((struct warning *)row->warnings->pdata[i])->message, &naming, false);
    for (guint i = 0; row->waste && i < row->waste->len; i++)
        rename_in(&((struct waste *)row->waste->pdata[i])->message, &naming, false);
    if (row->explain) {
        rename_in(&row->explain->loop, &naming, false);
        rename_in_steps(row->explain->first_call, &naming);
        rename_in_steps(row->explain->later_call, &naming);
    }
    rename_in_sites(row->sites, &naming, row->command != NULL);
    rename_in_sites(row->first_call_sites, &naming, false);
    rename_in_sites(row->sleeps, &naming, true);
}

static void settle_failure(const struct contrast *contrast)
{
    struct result *row = (struct result *)contrast->row;
    const struct result *baseline = contrast->after;
    row->versus->is_new &= baseline->status == STATUS_OK;
    if (row->versus->is_new)
        skip(row,
             g_strdup_printf("new, and can't be run at %s: %s", contrast->revision, row->reason));
    else if (baseline->status == STATUS_OK)
        skip(row, g_strdup_printf("%s has this probe too, but can't run it here: %s",
                                  contrast->revision, row->reason));
    else if (baseline->status == STATUS_SKIPPED)
        skip(row, g_strdup_printf("in a copy of the working tree, %s", baseline->reason));
    else
        skip(row, g_strdup_printf(
                      "it fails in a copy of the working tree. A copy lacks .git and the files "
                      "that git ignores, which --build can make, and can't write to your other "
                      "folders, unless CALLCOST_WRITABLE names them. The failure: %s",
                      baseline->reason));
}

void rows_settle(struct report *report)
{
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) contrasts = contrasts_of(report);
    for (guint i = 0; i < contrasts->len; i++) {
        const struct contrast *contrast = contrasts->pdata[i];
        if (contrast->plain->status != STATUS_OK)
            contrast->row->versus->is_new = false;
        else if (!contrast->revision || contrast->row->status == STATUS_SKIPPED)
            continue;
        else if (contrast->row->status == STATUS_FAILED || contrast->after->status != STATUS_OK)
            settle_failure(contrast);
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
