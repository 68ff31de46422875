#include "compile/project_copy.h"

#include "base/mirror.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/scratch.h"
#include "compile/pins.h"
#include "compile/repository.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NODE_MODULES "node_modules"

/* The length of the start of `name` that is a folder of dependencies, or 0. */
static size_t dependencies_in(const char *top, const char *name)
{
    static const char *const folders[] = {NODE_MODULES, "vendor", ".bundle", ".cargo", NULL};
    for (const char *part = name; *part; part += strspn(part, "/")) {
        g_autofree char *last = g_strndup(part, strcspn(part, "/"));
        part += strlen(last);
        g_autofree char *start = g_strndup(name, (size_t)(part - name));
        g_autofree char *venv = g_build_filename(top, start, "pyvenv.cfg", NULL);
        g_autofree char *conda = g_build_filename(top, start, "conda-meta", NULL);
        if (*last && (g_strv_contains(folders, last) || g_file_test(venv, G_FILE_TEST_EXISTS) ||
                      g_file_test(conda, G_FILE_TEST_EXISTS)))
            return strlen(start);
    }
    return 0;
}

static GPtrArray *find_installed(const char *top, GError **error)
{
    GPtrArray *paths = repository_untracked(top, error);
    for (guint i = paths ? paths->len : 0; i-- > 0;)
        if (!dependencies_in(top, paths->pdata[i]) && !pins_include(paths->pdata[i]))
            g_ptr_array_remove_index_fast(paths, i);
    return paths;
}

static bool make_parent(const struct project_copy *copy, const char *name)
{
    g_autofree char *path = g_build_filename(copy->root, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    return g_mkdir_with_parents(parent, S_IRWXU) == 0;
}

/* Node follows links to where a package really is, and would find a workspace's other packages from
 * there. So those are copied, like the pins that a build may write to, and the rest is linked. */
static bool install(const struct project_copy *copy, const char *name, GError **error)
{
    g_autofree char *source = g_build_filename(copy->top, name, NULL);
    g_autofree char *path = g_build_filename(copy->root, name, NULL);
    if (!make_parent(copy, name)) /* the revision has a file in the way */
        return true;
    if (pins_include(name) && g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (strstr(name, NODE_MODULES) || pins_include(name))
        return mirror(copy->top, copy->root, name, error);
    return symlink(source, path) == 0 || errno == EEXIST ||
           fail(error, EXIT_FAULT, "can't make the link %s: %s", path, g_strerror(errno));
}

static bool is_in_any(const char *name, GHashTable *folders)
{
    g_autofree char *start = g_strdup(name);
    for (char *end = strchr(start, '\0'); end; end = strrchr(start, '/')) {
        *end = '\0';
        if (g_hash_table_contains(folders, start))
            return true;
    }
    return false;
}

static bool copy_working_tree(const struct project_copy *copy, const GPtrArray *installed,
                              GError **error)
{
    g_autoptr(GHashTable) left_out = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < installed->len; i++)
        g_hash_table_add(left_out, installed->pdata[i]);
    g_autofree char *cache = g_path_get_dirname(copy->notes);
    const char *cache_in_tree = paths_below(cache, copy->top);
    if (cache_in_tree && *cache_in_tree)
        g_hash_table_add(left_out, (char *)cache_in_tree + 1);
    g_autoptr(GPtrArray) names = repository_unignored(copy->top, error);
    remove_tree(copy->root);
    mkdir(copy->root, S_IRWXU);
    for (guint i = 0; names && i < names->len; i++)
        if (!is_in_any(names->pdata[i], left_out) && make_parent(copy, names->pdata[i]) &&
            !mirror(copy->top, copy->root, names->pdata[i], error))
            return false;
    return names != NULL;
}

/* A folder of its own, since Python looks for the name in every folder of its path. */
static bool add_python_hook(const struct project_copy *copy, GError **error)
{
    g_autofree char *guests = paths_own_file("guests");
    g_autofree char *python = g_build_filename(guests, "python", NULL);
    return mirror(python, copy->notes, "revision", error);
}

/* For a dependency that is named as ../other. */
static void link_neighbours(const struct project_copy *copy)
{
    g_autofree char *parent = g_path_get_dirname(copy->top);
    g_autofree char *parent_of_copy = g_path_get_dirname(copy->root);
    g_autoptr(GDir) folder = g_dir_open(parent, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *source = g_build_filename(parent, name, NULL);
        g_autofree char *path = g_build_filename(parent_of_copy, name, NULL);
        if (*name != '.' && g_file_test(source, G_FILE_TEST_IS_DIR) && symlink(source, path) != 0 &&
            errno != EEXIST)
            return;
    }
}

static bool fill(const struct project_copy *copy, const char *commit, GError **error)
{
    g_autoptr(GPtrArray) installed = find_installed(copy->top, error);
    g_autoptr(GPtrArray) spared = g_ptr_array_new(); /* which are dear to copy again */
    for (guint i = 0; installed && i < installed->len; i++)
        if (strstr(installed->pdata[i], NODE_MODULES))
            g_ptr_array_add(spared, installed->pdata[i]);
    if (!installed ||
        !(commit ? repository_export(copy->top, commit, copy->root, copy->notes, spared, error)
                 : copy_working_tree(copy, installed, error)))
        return false;
    for (guint i = 0; i < installed->len; i++)
        if (!install(copy, installed->pdata[i], error))
            return false;
    link_neighbours(copy);
    return add_python_hook(copy, error);
}

bool project_copy_borrow(struct project_copy *copy, GError **error)
{
    g_autoptr(GPtrArray) names = repository_ignored(copy->top, error);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(copy->root, name, NULL);
        if (g_str_has_suffix(name, ".py") && !g_file_test(path, G_FILE_TEST_EXISTS) &&
            mirror(copy->top, copy->root, name, NULL)) /* it fails without the folder */
            g_ptr_array_add(copy->borrowed, g_strdup(name));
    }
    return names != NULL;
}

bool project_copy_lend(struct project_copy *copy, const char *name)
{
    g_autofree char *path = g_build_filename(copy->root, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && make_parent(copy, name) &&
        mirror(copy->top, copy->root, name, NULL))
        g_hash_table_add(copy->replaced, g_strdup(name));
    return g_hash_table_contains(copy->replaced, name);
}

/* The first of the repository's places that no other copy has. A place is used again for any
 * commit, so that a compiler's cache of it stays good for the files that are the same. */
static bool take_place(struct project_copy *copy, struct build_cache *cache, const char *kind,
                       GError **error)
{
    g_autofree char *begun = build_cache_begin(cache, error);
    for (unsigned number = 0; begun; number++) {
        g_autofree char *name = g_strdup_printf("%u %s", number, copy->top);
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
        g_autofree char *key = g_strdup_printf("%s-%.32s", kind, digest);
        g_autofree char *place = build_cache_store(cache, key);
        mkdir(place, S_IRWXU);
        copy->lock = open(place, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (copy->lock < 0)
            return fail(error, EXIT_FAULT, "can't make %s: %s", place, g_strerror(errno));
        if (flock(copy->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
            copy->notes = g_steal_pointer(&place);
            return true;
        }
        close_fd(&copy->lock);
    }
    return false;
}

struct project_copy *project_copy_new(struct build_cache *cache, const char *top,
                                      const char *commit, GError **error)
{
    struct project_copy *copy = g_new(struct project_copy, 1);
    *copy = (struct project_copy){.top = g_strdup(top),
                                  .borrowed = g_ptr_array_new_with_free_func(g_free),
                                  .replaced =
                                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                  .lock = -1};
    /* The paths of both kinds are equally long, and so cost the same to follow. */
    if (take_place(copy, cache, commit ? "past" : "tree", error)) {
        g_autofree char *name = g_path_get_basename(top);
        copy->root = g_build_filename(copy->notes, "files", name, NULL);
        g_mkdir_with_parents(copy->root, S_IRWXU);
        if (fill(copy, commit, error))
            return copy;
    }
    project_copy_free(copy);
    return NULL;
}

void project_copy_free(void *data)
{
    struct project_copy *copy = data;
    if (!copy)
        return;
    close_fd(&copy->lock);
    g_ptr_array_unref(copy->borrowed);
    g_hash_table_unref(copy->replaced);
    g_free(copy->top);
    g_free(copy->root);
    g_free(copy->notes);
    g_free(copy);
}

bool project_copy_replaces(const struct project_copy *copy, const char *path)
{
    const char *name = paths_below(path, copy->top);
    return name && !paths_below(path, copy->notes) && !dependencies_in(copy->top, name);
}

char *project_copy_translate(const struct project_copy *copy, const char *text)
{
    static const char ends[] = ":;, \"'\n";
    GString *out = g_string_new(NULL);
    size_t length = strlen(copy->top);
    /* A path may follow a flag such as -I, but not the start of another path. */
    for (bool is_in_path = false; *text;) {
        g_autofree char *path = !is_in_path && g_str_has_prefix(text, copy->top)
                                    ? g_strndup(text, length + strcspn(text + length, ends))
                                    : NULL;
        if (path && project_copy_replaces(copy, path)) {
            g_string_append(out, copy->root);
            text += length;
            is_in_path = true;
        } else {
            is_in_path = *text == '/' || (is_in_path && *text != '=' && !strchr(ends, *text));
            g_string_append_c(out, *text++);
        }
    }
    return g_string_free(out, FALSE);
}

/* CI jobs keep their tools' downloads in the working tree. A variable that is moved without need
 * makes both copies fail, which is said; one that is left would mix the revisions in silence. */
static bool names_tools_folder(const char *assignment)
{
    return g_regex_match_simple("^(\\w*(HOME|CACHE\\w*)|GOPATH|GOROOT|TMPDIR|_)=", assignment,
                                G_REGEX_RAW, 0);
}

char **project_copy_variables(const struct project_copy *copy, char **environment)
{
    char **moved = g_new0(char *, 1);
    for (char **each = environment; *each; each++) {
        g_auto(GStrv) sides = g_strsplit(*each, "=", 2);
        g_autofree char *value =
            sides[0] && sides[1] ? project_copy_translate(copy, sides[1]) : NULL;
        if (value && !g_str_equal(value, sides[1]) && !names_tools_folder(*each))
            moved = g_environ_setenv(moved, sides[0], value, TRUE);
    }
    const char *searched = g_environ_getenv(moved, "PYTHONPATH");
    searched = searched ? searched : g_environ_getenv(environment, "PYTHONPATH");
    g_autofree char *hook = g_build_filename(copy->notes, "revision", NULL);
    g_autofree char *path = g_strjoin(":", hook, searched && *searched ? searched : NULL, NULL);
    moved = g_environ_setenv(moved, "PYTHONPATH", path, TRUE);
    moved = g_environ_setenv(moved, "CALLCOST_TREE", copy->top, TRUE);
    return g_environ_setenv(moved, "CALLCOST_COPY", copy->root, TRUE);
}
