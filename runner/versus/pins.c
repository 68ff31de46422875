#include "versus/pins.h"

#include "base/intern.h"
#include "base/paths.h"
#include "base/yaml.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

struct pin {
    const char *language, *file; /* interned */
    bool is_obeyed;              /* by each build or start; otherwise by an installer alone */
    const char *records;         /* patterns for what that writes into a folder of dependencies */
};

static GArray *pins; /* struct pin, by language */

static bool add_pins(const char *language, const struct node *map, GError **error)
{
    if (!node_check_names(map, "the lock files", "file", error))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        g_auto(GStrv) words = g_strsplit(map->items[i]->text ? map->items[i]->text : "", " ", 2);
        const char *reader = words[0];
        struct pin pin = {intern(language), intern(map->keys[i]->text),
                          g_strcmp0(reader, "runtime") == 0,
                          intern(reader && words[1] ? words[1] : "")};
        if (!pin.is_obeyed && g_strcmp0(reader, "installer") != 0)
            return node_fail(map->items[i], error, "a lock file is read by runtime or installer");
        g_array_append_val(pins, pin);
    }
    return true;
}

static int by_language_and_file(const void *one, const void *other)
{
    const struct pin *a = one, *b = other;
    return a->language == b->language ? strcmp(a->file, b->file) : strcmp(a->language, b->language);
}

bool pins_read(GError **error)
{
    if (pins)
        return true;
    pins = g_array_new(FALSE, FALSE, sizeof(struct pin));
    g_autofree char *guests = paths_own_file("guests");
    g_autoptr(GDir) folders = g_dir_open(guests, 0, NULL);
    bool is_read = true;
    for (const char *name = NULL; is_read && folders && (name = g_dir_read_name(folders));) {
        g_autofree char *path = g_build_filename(guests, name, "locks.yml", NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        struct document *document = document_read(path, error);
        is_read = document && add_pins(name, document->root, error);
        document_free(document);
    }
    g_array_sort(pins, by_language_and_file);
    return is_read;
}

static bool is_pin(const char *name)
{
    g_autofree char *file = g_path_get_basename(name);
    for (guint i = 0; i < pins->len; i++)
        if (g_str_equal(file, g_array_index(pins, struct pin, i).file))
            return true;
    return false;
}

void pins_take_untracked(struct copy *copy)
{
    const GPtrArray *names = copy->repository->untracked;
    for (guint i = 0; i < names->len; i++)
        if (is_pin(names->pdata[i]))
            copy_take(copy, names->pdata[i], false);
}

static char *text_of(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static bool differs(const struct copy *copy, const char *name)
{
    g_autofree char *ours = text_of(copy->repository->top, name);
    g_autofree char *theirs = text_of(copy->root, name);
    return ours && theirs && !g_str_equal(ours, theirs);
}

/* Where the pin may be, from the top: in the project's folder, or in one above it. */
static GPtrArray *places_of(const struct copy *copy, const char *project, const struct pin *pin,
                            const char *language)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const char *rest = paths_below(project, copy->root);
    if (!rest || (language && !g_str_equal(language, pin->language)))
        return names;
    g_autofree char *folder = g_strdup(rest);
    for (char *end = strchr(folder, '\0'); end; end = strrchr(folder, '/')) {
        *end = '\0';
        g_ptr_array_add(names, g_build_filename(folder + (*folder == '/'), pin->file, NULL));
    }
    return names;
}

const char *pins_take_trees(struct copy *copy, const char *project, const char *language)
{
    const char *taken = NULL;
    for (guint index = 0; index < pins->len; index++) {
        const struct pin *pin = &g_array_index(pins, struct pin, index);
        g_autoptr(GPtrArray) names = places_of(copy, project, pin, language);
        for (guint i = 0; pin->is_obeyed && i < names->len; i++) {
            const char *name = names->pdata[i];
            if (differs(copy, name))
                copy_share(copy, name, true);
            taken = taken ? taken : g_hash_table_lookup(copy->shared, name);
        }
    }
    return taken;
}

/* Installing the project itself says nothing of its dependencies. */
static bool is_of_local_package(const char *record)
{
    g_autofree char *origin = text_of(record, "direct_url.json");
    return origin && strstr(origin, "\"file://");
}

/* Whether one of the records that match below `top` is new in the copy, or gone from it. */
static bool has_changed_record(const struct copy *copy, const char *top, const char *folder,
                               const char *pattern)
{
    g_autoptr(GString) literal = g_string_new(NULL);
    g_autofree char *whole = g_build_filename(top, folder, NULL);
    for (const char *letter = whole; *letter; letter++)
        g_string_append_printf(literal, "%s%c", strchr("\\*?[", *letter) ? "\\" : "", *letter);
    g_autofree char *search = g_build_filename(literal->str, pattern, NULL);
    glob_t found = {0};
    glob(search, GLOB_NOSORT, NULL, &found);
    bool has_changed = false;
    for (size_t i = 0; i < found.gl_pathc && !has_changed; i++) {
        g_autofree char *path = g_build_filename(copy->root, found.gl_pathv[i] + strlen(top), NULL);
        struct stat info;
        has_changed =
            (lstat(path, &info) != 0 || file_times_compare(info.st_ctim, copy->renewed) > 0) &&
            !is_of_local_package(found.gl_pathv[i]);
    }
    globfree(&found);
    return has_changed;
}

static bool was_installed(const struct copy *copy, const struct pin *pin)
{
    g_auto(GStrv) patterns = g_strsplit(pin->records, " ", -1);
    for (guint i = 0; copy->renewed.tv_sec && i < copy->installed->len; i++) {
        const char *folder = copy->installed->pdata[i];
        for (char **pattern = patterns; *pattern; pattern++)
            if (has_changed_record(copy, copy->root, folder, *pattern) ||
                has_changed_record(copy, copy->repository->top, folder, *pattern))
                return true;
    }
    return false;
}

char *pins_ignored(const struct copy *copy, const char *project, const char *language)
{
    for (guint index = 0; index < pins->len; index++) {
        const struct pin *pin = &g_array_index(pins, struct pin, index);
        g_autoptr(GPtrArray) names = places_of(copy, project, pin, language);
        for (guint i = 0; i < names->len; i++)
            if (!pin->is_obeyed && differs(copy, names->pdata[i]) && !was_installed(copy, pin))
                return g_strdup(names->pdata[i]);
    }
    return NULL;
}
