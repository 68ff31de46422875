#include "versus/project.h"

#include "base/paths.h"
#include "base/process.h"
#include "catalog/config.h"
#include "versus/pins.h"
#include "versus/surroundings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PROJECT_VARIABLE "CALLCOST_PROJECT"

enum { BUILD_SECONDS = 3600, QUOTED_BYTES = 2000 };

static char **with_variables(char **environment, char *const *assignments)
{
    for (; assignments && *assignments; assignments++) {
        g_auto(GStrv) sides = g_strsplit(*assignments, "=", 2);
        environment = g_environ_setenv(environment, sides[0], sides[1], TRUE);
    }
    return environment;
}

/* `probe` is NULL for the run's own. */
static char **environment_of(const struct project *project, const struct probe *probe)
{
    char **given = process_environment(project->options->env);
    return with_variables(with_variables(given, project->implied_env), probe ? probe->env : NULL);
}

static char *folder_of(const struct project *project, const struct probe *probe)
{
    g_auto(GStrv) environment = environment_of(project, probe);
    const char *named = g_environ_getenv(environment, PROJECT_VARIABLE);
    char *folder = named && *named && !(probe && probe->run) ? realpath(named, NULL) : NULL;
    return folder ? folder : paths_real(".");
}

struct project *project_open(const struct versus_options *options, GError **error)
{
    struct project *project = g_new(struct project, 1);
    *project = (struct project){.options = options, .cache = build_cache_new(options->notify)};
    project->folder = folder_of(project, NULL);
    project->repository = repository_open(project->folder, error);
    if (!project->repository) {
        project_free(project);
        return NULL;
    }
    project->implied_env =
        surroundings_of_cargo(project->repository, project->folder, options->env);
    return project;
}

void project_free(struct project *project)
{
    if (!project)
        return;
    build_cache_free(project->cache);
    repository_free(project->repository);
    g_strfreev(project->implied_env);
    g_free(project->folder);
    g_free(project);
}

static bool build(const struct project *project, struct copy *copy, char **environment,
                  GError **error)
{
    const struct versus_options *options = project->options;
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(options->build, NULL, &words, NULL))
        return fail(error, EXIT_USAGE, "--build needs a command with all its quotes closed");
    const char *folder = copy_folder_for(copy, project->folder);
    surroundings_protect(copy, words);
    g_auto(GStrv) moved = surroundings_variables(copy, environment);
    g_auto(GStrv) env =
        g_environ_setenv(with_variables(g_strdupv(options->env), moved), "PWD", folder, TRUE);
    struct fence fence = *copy->fence;
    fence.may_read_originals = true; /* through CALLCOST_TREE */
    struct process_spec spec = {.argv = words, .env = env, .cwd = folder, .fence = &fence};
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GError) problem = NULL;
    options->progress("building a copy");
    copy_renew_times(copy);
    bool is_built = process_capture(&spec, BUILD_SECONDS, output, output, &problem);
    const char *end = g_strchomp(output->str + output->len - MIN(output->len, QUOTED_BYTES));
    return is_built || fail(error, EXIT_FAULT, "--build failed: %s%s%s", problem->message,
                            *end ? "\n" : "", end);
}

/* An editable install writes modules that git ignores among the tracked ones, as with the package's
 * version, and nothing imports without them. */
static void share_generated_modules(struct copy *copy)
{
    const GPtrArray *names = copy->repository->ignored;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(copy->root, names->pdata[i], NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        if (g_str_has_suffix(path, ".py") && g_file_test(folder, G_FILE_TEST_IS_DIR))
            copy_share(copy, names->pdata[i], false);
    }
}

struct copy *project_copy(const struct project *project, const char *commit, GError **error)
{
    project->options->progress("copying the project");
    g_auto(GStrv) environment = environment_of(project, NULL);
    struct copy *copy = copy_new(project->repository, project->cache, commit != NULL, error);
    bool is_ready = copy && pins_read(error) && surroundings_prepare(copy, environment, error) &&
                    copy_fill(copy, commit, error);
    if (is_ready)
        pins_take_untracked(copy);
    if (is_ready && project->options->build)
        is_ready = build(project, copy, environment, error);
    else if (is_ready)
        share_generated_modules(copy);
    if (!is_ready)
        g_clear_pointer(&copy, copy_free);
    return copy;
}

static void relocate(const struct copy *copy, char **text)
{
    g_autofree char *given = *text;
    *text = fence_relocate(copy->fence, given);
}

static void relocate_all(const struct copy *copy, char ***words)
{
    g_auto(GStrv) given = *words;
    *words = fence_relocate_all(copy->fence, given);
}

void project_move_probe(const struct project *project, struct probe *probe, struct copy *copy)
{
    g_autofree char *here = paths_real(".");
    g_autofree char *folder = folder_of(project, probe);
    g_autoptr(GError) error = NULL;
    if (!paths_below(folder, project->repository->top))
        fail(&error, EXIT_FAULT, "its project is not in this repository");
    if (error || !surroundings_admit(copy, probe->env, &error)) {
        probe_give_up(probe, STATUS_SKIPPED, error->message);
        return;
    }
    surroundings_protect(copy, probe->run);
    g_auto(GStrv) environment = environment_of(project, probe);
    g_auto(GStrv) variables = surroundings_variables(copy, environment);
    probe->condition.fence = copy->fence;
    probe->condition.folder = copy_folder_for(copy, here);
    probe->project = g_strdup(copy_folder_for(copy, folder));
    probe->env = with_variables(probe->env, variables);
    probe->env = g_environ_setenv(probe->env, "PWD", probe->condition.folder, TRUE);
    if (probe->run)
        copy_renew_times(copy);
    else
        probe->env = g_environ_setenv(probe->env, PROJECT_VARIABLE, probe->project, TRUE);
    relocate(copy, &probe->setup);
    relocate(copy, &probe->before);
    relocate(copy, &probe->call);
    relocate_all(copy, &probe->run);
    relocate_all(copy, &probe->handle);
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

bool project_copy_has_probe(const struct project *project, const struct copy *copy,
                            const struct probe *plain)
{
    g_autofree char *file = project->options->file ? realpath(project->options->file, NULL) : NULL;
    const char *name = file ? paths_below(file, project->repository->top) : NULL;
    g_autofree char *path = name ? g_strconcat(copy->root, name, NULL) : NULL;
    struct config *config = path ? config_load(path, NULL) : NULL;
    bool has =
        config && g_ptr_array_find_with_equal_func(config->probes, plain, is_same_probe, NULL);
    config_free(config);
    return has;
}

GPtrArray *project_ignored_data(const struct project *project, const struct result *row)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; row->sites && i < row->sites->len; i++) {
        const GPtrArray *paths = ((const struct site *)row->sites->pdata[i])->paths;
        for (guint k = 0; k < paths->len; k++) {
            g_autofree char *path = realpath(paths->pdata[k], NULL);
            const char *rest = path ? paths_below(path, project->repository->top) : NULL;
            struct stat info;
            if (rest && stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
                !(info.st_mode & S_IXUSR) &&
                paths_find_holder(project->repository->ignored, rest + 1) &&
                !paths_find_holder(names, rest + 1))
                g_ptr_array_add(names, g_strdup(rest + 1));
        }
    }
    return names;
}
