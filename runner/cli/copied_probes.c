#include "cli/copied_probes.h"

#include "base/intern.h"
#include "base/paths.h"
#include "base/process.h"
#include "catalog/config.h"
#include "cli/message.h"
#include "compare/versus.h"
#include "compile/pins.h"
#include "compile/repository.h"
#include "render/views/views.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PROJECT_VARIABLE "CALLCOST_PROJECT"
#define NOTE_VARIABLE "CALLCOST_INSTALL_NOTE" /* for guests/python/revision */

enum { BUILD_SECONDS = 3600, QUOTED_BYTES = 2000 };

static char **with_variables(char **environment, char *const *assignments)
{
    for (; assignments && *assignments; assignments++) {
        g_auto(GStrv) sides = g_strsplit(*assignments, "=", 2);
        environment = g_environ_setenv(environment, sides[0], sides[1], TRUE);
    }
    return environment;
}

static char **environment_of(const struct options *options, const struct probe *probe)
{
    return with_variables(process_environment(options->env), probe ? probe->env : NULL);
}

char *project_of(const struct options *options, const struct probe *probe)
{
    g_auto(GStrv) environment = environment_of(options, probe);
    const char *named = g_environ_getenv(environment, PROJECT_VARIABLE);
    char *folder = named && *named && !(probe && probe->run) ? realpath(named, NULL) : NULL;
    return folder ? folder : realpath(".", NULL);
}

static void translate(const struct project_copy *copy, char **text)
{
    g_autofree char *given = *text;
    *text = given ? project_copy_translate(copy, given) : NULL;
}

static void translate_words(const struct project_copy *copy, char **words)
{
    for (; words && *words; words++)
        translate(copy, words);
}

/* The folder may be one that the revision lacks. */
static const char *folder_in_copy(const struct project_copy *copy, const char *folder)
{
    const char *rest = paths_below(folder, copy->top);
    g_autofree char *moved = rest ? g_strconcat(copy->root, rest, NULL) : g_strdup(folder);
    g_mkdir_with_parents(moved, S_IRWXU);
    return intern(moved);
}

static bool run_build(const struct options *options, const struct project_copy *copy,
                      GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(options->build, NULL, &words, NULL))
        return fail(error, EXIT_USAGE, "--build needs a command with all its quotes closed");
    translate_words(copy, words);
    g_autofree char *project = project_of(options, NULL);
    const char *folder = folder_in_copy(copy, project);
    g_auto(GStrv) environment = environment_of(options, NULL);
    g_auto(GStrv) moved = project_copy_variables(copy, environment);
    g_auto(GStrv) env =
        g_environ_setenv(with_variables(g_strdupv(options->env), moved), "PWD", folder, TRUE);
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GError) problem = NULL;
    message_progress("building the copy", NAN);
    if (process_capture(&(struct process_spec){.argv = words, .env = env, .cwd = folder},
                        BUILD_SECONDS, output, output, &problem))
        return true;
    const char *end = g_strchomp(output->str + output->len - MIN(output->len, QUOTED_BYTES));
    return fail(error, EXIT_FAULT, "--build failed in the copy: %s%s%s", problem->message,
                *end ? "\n" : "", end);
}

struct project_copy *copy_for_probes(const struct options *options, struct build_cache *cache,
                                     const char *top, const char *commit, GError **error)
{
    message_progress("copying the project", NAN);
    struct project_copy *copy = project_copy_new(cache, top, commit, error);
    if (copy &&
        !(options->build ? run_build(options, copy, error) : project_copy_borrow(copy, error)))
        g_clear_pointer(&copy, project_copy_free);
    if (copy)
        copy->is_built = options->build != NULL;
    message_progress_clear();
    return copy;
}

static void ask_for_note(struct probe *probe, const struct project_copy *copy)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, probe->id, -1);
    g_autofree char *note = g_strdup_printf("%s/install-%.16s", copy->notes, digest);
    remove(note); /* an earlier run's */
    probe->env = g_environ_setenv(probe->env, NOTE_VARIABLE, note, TRUE);
}

char *probe_install_note(const struct probe *probe)
{
    const char *note = g_environ_getenv(probe->env, NOTE_VARIABLE);
    g_autofree char *name = NULL;
    return note && g_file_get_contents(note, &name, NULL, NULL) ? g_utf8_make_valid(name, -1)
                                                                : NULL;
}

void probe_move_to_copy(struct probe *probe, const struct options *options,
                        const struct project_copy *copy)
{
    g_autofree char *here = realpath(".", NULL);
    g_autofree char *project = project_of(options, probe);
    if (!here || !project || !paths_below(project, copy->top)) {
        probe_give_up(probe, STATUS_SKIPPED, "its project is not in this repository");
        return;
    }
    g_auto(GStrv) environment = environment_of(options, probe);
    g_auto(GStrv) variables = project_copy_variables(copy, environment);
    probe->env = with_variables(probe->env, variables);
    probe->condition.folder = folder_in_copy(copy, here);
    probe->project = g_strdup(folder_in_copy(copy, project));
    probe->env = g_environ_setenv(probe->env, "PWD", probe->condition.folder, TRUE);
    if (!probe->run) {
        probe->env = g_environ_setenv(probe->env, PROJECT_VARIABLE, probe->project, TRUE);
        ask_for_note(probe, copy);
    }
    translate(copy, &probe->setup);
    translate(copy, &probe->before);
    translate(copy, &probe->call);
    translate_words(copy, probe->run);
    translate_words(copy, probe->handle);
}

static gboolean is_same_probe(const void *one, const void *other)
{
    const struct probe *a = one, *b = other;
    bool has_same_name = g_strcmp0(a->parts.topic, b->parts.topic) == 0 &&
                         g_strcmp0(a->parts.variant, b->parts.variant) == 0;
    bool has_same_text = g_strcmp0(a->call, b->call) == 0 && g_strcmp0(a->setup, b->setup) == 0 &&
                         g_strcmp0(a->before, b->before) == 0;
    return a->parts.language == b->parts.language && (has_same_name || has_same_text);
}

bool copy_has_probe(const struct project_copy *copy, const struct options *options,
                    const struct probe *plain)
{
    g_autofree char *file = options->file ? realpath(options->file, NULL) : NULL;
    const char *name = file ? paths_below(file, copy->top) : NULL;
    g_autofree char *path = name ? g_strconcat(copy->root, name, NULL) : NULL;
    struct config *config = path ? config_load(path, NULL) : NULL;
    bool has =
        config && g_ptr_array_find_with_equal_func(config->probes, plain, is_same_probe, NULL);
    config_free(config);
    return has;
}

/* The folder that it starts in doesn't count, since runtimes look at that anyway. */
static bool is_of_copy(const char *name, const struct probe *probe, const struct project_copy *copy)
{
    g_autofree char *path = name ? g_canonicalize_filename(name, probe->condition.folder) : NULL;
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    g_autofree char *root = realpath(copy->root, NULL);
    return real && root && paths_below(real, root) && !paths_below(probe->condition.folder, path);
}

static bool uses_copy(const struct site *site, const struct probe *probe,
                      const struct project_copy *copy)
{
    bool uses = false;
    for (guint i = 0; !uses && site->unlisted && i < site->unlisted->len; i++)
        uses = is_of_copy(site->unlisted->pdata[i], probe, copy);
    for (guint i = 0; !uses && i < site->paths->len; i++)
        uses = is_of_copy(site->paths->pdata[i], probe, copy);
    for (guint i = 0; !uses && i < site->stack->len; i++)
        uses = is_of_copy(g_array_index(site->stack, struct source_line, i).file, probe, copy);
    return uses;
}

void warn_of_unused_copy(struct result *row, const struct probe *probe,
                         const struct project_copy *copy)
{
    if (!probe->run || !row->sites || row->command->part_of)
        return;
    for (char **word = probe->run; *word; word++)
        if ((word > probe->run || strchr(*word, '/')) && is_of_copy(*word, probe, copy))
            return;
    for (guint i = 0; i < row->sites->len; i++)
        if (uses_copy(row->sites->pdata[i], probe, copy))
            return;
    warnings_add(row->warnings, VERSUS_UNUSED_COPY,
                 "it used no file of the revision, so both rows ran the same program",
                 "name the program by a path within the project, and make it with --build");
}

static gboolean holds(const void *folder, const void *name)
{
    return paths_below(name, folder) != NULL;
}

GPtrArray *ignored_files_of(const struct result *row, const char *top)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) ignored = repository_ignored(top, NULL);
    for (guint i = 0; ignored && row->sites && i < row->sites->len; i++) {
        const GPtrArray *paths = ((const struct site *)row->sites->pdata[i])->paths;
        for (guint k = 0; k < paths->len; k++) {
            g_autofree char *path = realpath(paths->pdata[k], NULL);
            const char *rest = path ? paths_below(path, top) : NULL;
            struct stat info;
            if (rest && stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
                !(info.st_mode & S_IXUSR) &&
                g_ptr_array_find_with_equal_func(ignored, rest + 1, holds, NULL) &&
                !g_ptr_array_find_with_equal_func(names, rest + 1, g_str_equal, NULL))
                g_ptr_array_add(names, g_strdup(rest + 1));
        }
    }
    return names;
}

void warn_of_ignored_files(struct result *row, const GPtrArray *files)
{
    if (files->len == 0)
        return;
    g_autofree char *names = some_names(files);
    g_autofree char *message =
        g_strdup_printf("the copy has the working tree's %s, which git ignores", names);
    warnings_add(row->warnings, "same-ignored-files", message,
                 "to compare what is generated, make it with --build");
}

void warn_of_shared_files(struct result *row, const struct probe *probe,
                          const struct project_copy *copy, const char *taken_pins)
{
    const char *language = probe->run ? NULL : probe->parts.language;
    g_autofree char *pin =
        taken_pins ? g_strdup(taken_pins) : pins_ignored(copy, probe->project, language);
    if (pin) {
        g_autofree char *message = g_strdup_printf(
            "the revision has another %s, but ran with the working tree's dependencies%s", pin,
            copy->is_built ? ", unless --build installed others" : "");
        warnings_add(row->warnings, "same-dependencies", message,
                     "to compare those too, get the revision's with --build");
    }
    if (!language || g_str_equal(language, "python"))
        warn_of_ignored_files(row, copy->borrowed);
}
