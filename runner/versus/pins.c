#include "versus/pins.h"

#include "base/paths.h"

#include <string.h>

static const struct pin {
    const char *language, *file;
    bool is_obeyed; /* by each build or start; otherwise by an installer alone */
} pins[] = {
    {"rust", "Cargo.lock", true},
    {"go", "go.mod", true},
    {"go", "go.sum", true},
    {"go", "go.work", true},
    {"go", "go.work.sum", true},
    {"ruby", "Gemfile.lock", true},
    {"node", "package-lock.json", false},
    {"node", "pnpm-lock.yaml", false},
    {"node", "yarn.lock", false},
    {"python", "Pipfile.lock", false},
    {"python", "poetry.lock", false},
    {"python", "requirements.txt", false},
    {"python", "uv.lock", false},
};

static bool is_pin(const char *name)
{
    g_autofree char *file = g_path_get_basename(name);
    for (size_t i = 0; i < G_N_ELEMENTS(pins); i++)
        if (g_str_equal(file, pins[i].file))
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
    for (const struct pin *pin = pins; pin < pins + G_N_ELEMENTS(pins); pin++) {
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

char *pins_ignored(const struct copy *copy, const char *project, const char *language)
{
    for (const struct pin *pin = pins; pin < pins + G_N_ELEMENTS(pins); pin++) {
        g_autoptr(GPtrArray) names = places_of(copy, project, pin, language);
        for (guint i = 0; i < names->len; i++)
            if (!pin->is_obeyed && differs(copy, names->pdata[i]))
                return g_strdup(names->pdata[i]);
    }
    return NULL;
}
