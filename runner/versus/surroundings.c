#include "versus/surroundings.h"

#include "base/intern.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/scratch.h"
#include "versus/git.h"
#include "versus/mirror.h"

#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

/* By convention, these name where a build goes, and where a tool keeps its downloads. */
#define BUILD_VARIABLES                                                                            \
    "^(\\w+_)?(BUILD|OUT|OUTPUT|OBJ)_?DIR$|^CARGO_\\w*TARGET_DIR$|^UV_PROJECT_ENVIRONMENT$"
#define TOOL_VARIABLES "^(\\w*(HOME|CACHE\\w*)|GOPATH|GOROOT)$"

enum { CARGO_SECONDS = 60 };

static char *in_place(const struct copy *copy, const char *name)
{
    return g_build_filename(copy->place, name, NULL);
}

static void add_once(GPtrArray *folders, const char *folder)
{
    if (!g_ptr_array_find(folders, intern(folder), NULL))
        g_ptr_array_add(folders, (char *)intern(folder));
}

static const char *outermost_manifest(const struct repository *repository)
{
    const char *found = NULL;
    for (guint i = 0; i < repository->unignored->len; i++) {
        const char *name = repository->unignored->pdata[i];
        if ((g_str_equal(name, "Cargo.toml") || g_str_has_suffix(name, "/Cargo.toml")) &&
            (!found || strlen(name) < strlen(found)))
            found = name;
    }
    return found;
}

char **surroundings_of_cargo(const struct repository *repository, const char *project,
                             char *const *environment)
{
    const char *name = outermost_manifest(repository);
    if (!name)
        return NULL;
    g_autofree char *manifest = g_build_filename(repository->top, name, NULL);
    char *words[] = {"cargo",     "metadata", "--format-version=1",
                     "--no-deps", "--frozen", "--manifest-path",
                     manifest,    NULL};
    g_auto(GStrv) env =
        g_environ_setenv(g_strdupv((char **)environment), "RUSTUP_AUTO_INSTALL", "0", TRUE);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) complaints = g_string_new(NULL);
    process_capture(
        &(struct process_spec){.argv = words, .env = env, .cwd = project, .keeps_all_output = true},
        CARGO_SECONDS, out, complaints, NULL);
    json_auto_t *facts = json_loads(out->str, 0, NULL);
    const char *root = json_string_value(json_object_get(facts, "workspace_root"));
    const char *target = json_string_value(json_object_get(facts, "target_directory"));
    const char *build = json_string_value(json_object_get(facts, "build_directory"));
    g_autofree char *usual = root ? g_build_filename(root, "target", NULL) : NULL;
    char **assignments = NULL;
    if (target && g_strcmp0(target, usual) != 0)
        assignments = g_environ_setenv(assignments, "CARGO_TARGET_DIR", target, TRUE);
    if (build && g_strcmp0(build, target) != 0)
        assignments = g_environ_setenv(assignments, "CARGO_BUILD_BUILD_DIR", build, TRUE);
    return assignments;
}

/* To fence off such a folder would take away far more than a build. */
static bool holds_essentials(const struct copy *copy, const char *folder)
{
    g_autofree char *home = paths_real(g_get_home_dir());
    g_autofree char *temporary = paths_real(g_get_tmp_dir());
    return !folder[1] || paths_below(copy->repository->top, folder) || paths_below(home, folder) ||
           paths_below(temporary, folder) || paths_below("/tmp", folder);
}

static bool is_outside(const struct copy *copy, const char *folder)
{
    g_autofree char *cache = g_path_get_dirname(copy->place);
    return !fence_keeps_out(copy->fence, folder) && !paths_below(folder, cache) &&
           !holds_essentials(copy, folder);
}

/* It starts empty, as the copy's own does, unless it has dependencies in it. */
static bool swap_build_folder(struct copy *copy, const char *folder, GError **error)
{
    g_autofree char *own = g_strdup_printf("%s/built-%u", copy->place, copy->fence->swaps->len);
    g_array_append_val(copy->fence->swaps, ((struct folder_pair){intern(folder), intern(own)}));
    if (is_python_environment(folder))
        return mirror(copy->fence, folder, own, MIRROR_INSTALLED, error);
    remove_tree(own);
    mkdir(own, S_IRWXU);
    return true;
}

/* These may lie in a temporary or hidden folder, where all else can be written to. */
static void protect_if_made(struct copy *copy, const char *path)
{
    g_autofree char *folder = paths_real(path);
    for (char *end = strchr(folder, '\0'); end > folder; end = strrchr(folder, '/')) {
        *end = '\0';
        if ((is_python_environment(folder) || paths_exist_in(folder, "CMakeCache.txt") ||
             paths_exist_in(folder, "build.ninja")) &&
            is_outside(copy, folder))
            add_once(copy->fence->read_only, folder);
    }
}

void surroundings_protect(struct copy *copy, char *const *texts)
{
    for (; texts && *texts; texts++) {
        g_auto(GStrv) words = g_strsplit_set(*texts, ":;=&| \n\"'", -1);
        for (char **word = words; *word; word++)
            if (**word == '/')
                protect_if_made(copy, *word);
    }
}

static void allow_writing(struct copy *copy, const char *path)
{
    g_autofree char *folder = paths_real(path);
    if (*path == '/' && folder[1] && !fence_keeps_out(copy->fence, folder))
        add_once(copy->fence->writable, folder);
}

static void protect_folders_in(struct copy *copy, const char *parent, const char *const *spared)
{
    g_autoptr(GDir) folder = g_dir_open(parent, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(parent, name, NULL);
        struct stat info;
        if (*name != '.' && !g_strv_contains(spared, name) && lstat(path, &info) == 0 &&
            S_ISDIR(info.st_mode) && !fence_keeps_out(copy->fence, path))
            add_once(copy->fence->read_only, path);
    }
}

/* A build can go anywhere that a project's files say. So a copy can write only to what is temporary
 * and to where tools keep their downloads: the hidden folders of the home, and Go's. */
static void protect_the_rest(struct copy *copy)
{
    g_autofree char *home = paths_real(g_get_home_dir());
    protect_folders_in(copy, "/", WORDS("dev", "proc", "run", "sys", "tmp"));
    if (home[1])
        protect_folders_in(copy, home, WORDS("go"));
    for (const char *const *path = WORDS(home, g_get_tmp_dir(), "/var/tmp"); *path; path++)
        allow_writing(copy, *path);
}

static bool admit_variable(struct copy *copy, const char *name, const char *value, GError **error)
{
    bool is_build = g_regex_match_simple(BUILD_VARIABLES, name, G_REGEX_RAW, 0);
    bool is_tools = g_regex_match_simple(TOOL_VARIABLES, name, G_REGEX_RAW, 0);
    if (!*value || !(is_build || is_tools))
        return true;
    g_autofree char *folder = paths_real(value);
    if (g_file_test(folder, G_FILE_TEST_IS_REGULAR))
        return true;
    if (!is_outside(copy, folder)) /* CI jobs keep their tools' downloads in the working tree */
        return is_build || copy_add_installed(copy, folder, error);
    if (is_build)
        return swap_build_folder(copy, folder, error);
    allow_writing(copy, folder);
    return true;
}

/* The action builds callcost within the working tree. */
static void admit_own_files(struct copy *copy)
{
    for (const char *const *name = WORDS("", "guests", "include"); *name; name++) {
        g_autofree char *path = paths_own_file(*name);
        g_autofree char *real = paths_real(path);
        if (fence_keeps_out(copy->fence, real))
            add_once(copy->fence->read_only, real);
    }
}

bool surroundings_admit(struct copy *copy, char *const *environment, GError **error)
{
    for (char *const *each = environment; each && *each; each++) {
        g_auto(GStrv) sides = g_strsplit(*each, "=", 2);
        if (sides[0] && sides[1] && !admit_variable(copy, sides[0], sides[1], error))
            return false;
    }
    surroundings_protect(copy, environment);
    const char *wanted = g_environ_getenv((char **)environment, "CALLCOST_WRITABLE");
    g_auto(GStrv) folders = g_strsplit(wanted ? wanted : "", ":", -1);
    for (char **folder = folders; *folder; folder++)
        allow_writing(copy, *folder);
    admit_own_files(copy);
    return true;
}

static void add_view(struct copy *copy, const char *folder, const char *name)
{
    g_autofree char *view = in_place(copy, name);
    g_array_append_val(copy->fence->views, ((struct folder_pair){intern(folder), intern(view)}));
}

/* For a dependency that is named as ../other. It can be read, but no build can go there, even
 * within a temporary folder. Landlock can't tell that name from the absolute one. */
static void link_neighbour(struct copy *copy, const char *source, const char *link)
{
    struct fence *fence = copy->fence;
    g_autofree char *real = paths_real(source);
    g_autofree char *view = in_place(copy, AROUND_FOLDER);
    g_autofree char *seen = g_build_filename(view, strrchr(source, '/'), NULL);
    bool is_protected = is_outside(copy, real) && strrchr(source, '/') > source &&
                        !g_ptr_array_find(fence->writable, intern(real), NULL);
    mirror_link(fence, is_protected && fence->kind == FENCE_MOUNTS ? seen : source, link, link);
    if (is_protected && fence->kind == FENCE_LANDLOCK)
        g_ptr_array_add(fence->read_only, (char *)intern(real));
}

static void link_neighbours(struct copy *copy)
{
    g_autofree char *around = g_path_get_dirname(copy->repository->top);
    g_autofree char *around_copy = g_path_get_dirname(copy->root);
    g_autoptr(GDir) old = g_dir_open(around_copy, 0, NULL);
    for (const char *name = NULL; old && (name = g_dir_read_name(old));) {
        g_autofree char *path = g_build_filename(around_copy, name, NULL);
        if (!g_str_equal(path, copy->root))
            remove_tree(path);
    }
    add_view(copy, around, AROUND_FOLDER);
    g_autoptr(GDir) folder = g_dir_open(around, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *source = g_build_filename(around, name, NULL);
        g_autofree char *link = g_build_filename(around_copy, name, NULL);
        if (*name != '.' && !g_str_equal(link, copy->root) &&
            g_file_test(source, G_FILE_TEST_IS_DIR))
            link_neighbour(copy, source, link);
    }
}

bool surroundings_prepare(struct copy *copy, char *const *environment, GError **error)
{
    if (!surroundings_admit(copy, environment, error))
        return false;
    if (!fence_keeps_out(copy->fence, copy->repository->git_folder))
        add_once(copy->fence->read_only, copy->repository->git_folder);
    protect_the_rest(copy);
    add_view(copy, copy->repository->top, TREE_FOLDER);
    link_neighbours(copy);
    g_autofree char *temporary = in_place(copy, "tmp");
    remove_tree(temporary);
    mkdir(temporary, S_IRWXU);
    /* A folder of its own, since Python looks for the name in every folder of its path. */
    g_autofree char *hook = paths_own_file("guests/python/" HOOK_FOLDER);
    g_autofree char *own_hook = in_place(copy, HOOK_FOLDER);
    return mirror(copy->fence, hook, own_hook, MIRROR_SOURCES, error);
}

static char **set_to_place(char **assignments, const char *variable, const struct copy *copy,
                           const char *name)
{
    g_autofree char *path = in_place(copy, name);
    return g_environ_setenv(assignments, variable, path, TRUE);
}

char **surroundings_variables(const struct copy *copy, char **environment)
{
    char **moved = g_new0(char *, 1);
    for (char **each = environment; *each; each++) {
        g_auto(GStrv) sides = g_strsplit(*each, "=", 2);
        g_autofree char *value = sides[0] ? fence_relocate(copy->fence, sides[1]) : NULL;
        if (value && g_strv_contains(WORDS(GIT_PLACE_VARIABLES), sides[0]))
            moved = set_to_place(moved, sides[0], copy, "no-repository");
        else if (value && !g_str_equal(value, sides[1]))
            moved = g_environ_setenv(moved, sides[0], value, TRUE);
    }
    /* Under Landlock, a folder above the working tree takes no new files. */
    if (copy->fence->kind == FENCE_LANDLOCK || g_environ_getenv(moved, "TMPDIR"))
        moved = set_to_place(moved, "TMPDIR", copy, "tmp");
    const char *searched = g_environ_getenv(moved, "PYTHONPATH");
    searched = searched ? searched : g_environ_getenv(environment, "PYTHONPATH");
    g_autofree char *hook = in_place(copy, HOOK_FOLDER);
    g_autofree char *path = g_strjoin(":", hook, searched && *searched ? searched : NULL, NULL);
    moved = g_environ_setenv(moved, "PYTHONPATH", path, TRUE);
    /* A copy has no repository, and git would go on to one above it. */
    g_autofree char *around = g_path_get_dirname(copy->repository->top);
    g_autofree char *ceilings = g_strjoin(":", copy->place, around, NULL);
    moved = g_environ_setenv(moved, "GIT_CEILING_DIRECTORIES", ceilings, TRUE);
    moved = g_environ_setenv(moved, "CALLCOST_ORIGINAL", copy->repository->top, TRUE);
    moved = copy->fence->kind == FENCE_MOUNTS
                ? set_to_place(moved, "CALLCOST_TREE", copy, TREE_FOLDER)
                : g_environ_setenv(moved, "CALLCOST_TREE", copy->repository->top, TRUE);
    return g_environ_setenv(moved, COPY_VARIABLE, copy->root, TRUE);
}
