#include "versus/namesake.h"

#include "base/paths.h"
#include "report/package.h"

#include <string.h>

/* A package's folder is at the top of its project, or in a folder such as src. */
static const char *source_named(const struct copy *copy, const char *from_package)
{
    for (guint i = 0; i < copy->sources->len; i++) {
        const char *name = copy->sources->pdata[i], *below = strchr(name, '/');
        if (g_str_equal(name, from_package) || (below && g_str_equal(below + 1, from_package)))
            return name;
    }
    return NULL;
}

static const char *source_like(const struct copy *copy, const struct stack_node *node)
{
    g_autofree char *folder = g_strconcat("/", stack_package(node), NULL);
    const char *file = node->frame->file;
    for (const char *at = strstr(file, folder); at; at = strstr(at + 1, folder)) {
        const char *source = source_named(copy, at + 1);
        if (source)
            return source;
    }
    return NULL;
}

static bool is_program(const struct copy *copy, const char *name)
{
    g_autofree char *path = g_build_filename(copy->repository->top, name, NULL);
    return !copy_has_installed(copy, name) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
}

/* A build leaves its program among the sources, or in a folder that git ignores. */
static char *program_like(const struct copy *copy, const struct probe *probe)
{
    const struct repository *repository = copy->repository;
    const char *word = probe->run[0];
    bool is_searched = !strchr(word, '/') && !g_environ_getenv(probe->env, "PATH");
    g_autofree char *path = is_searched || *word == '/' ? g_find_program_in_path(word) : NULL;
    g_autofree char *real = path ? paths_real(path) : NULL;
    if (!real || fence_keeps_out(copy->fence, real))
        return NULL;
    g_autofree char *program = g_path_get_basename(word);
    for (guint i = 0; i < repository->ignored->len; i++) {
        const char *name = repository->ignored->pdata[i];
        g_autofree char *last = g_path_get_basename(name);
        g_autofree char *built =
            g_str_equal(last, program) ? g_strdup(name) : g_build_filename(name, program, NULL);
        if (is_program(copy, built))
            return g_steal_pointer(&built);
    }
    return NULL;
}

static bool is_of_copy(const struct copy *copy, const struct source_line *frame, const char *start)
{
    g_autofree char *path = g_canonicalize_filename(frame->file, start);
    return frame->author == AUTHOR_USER && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           (paths_below(path, copy->root) || paths_below(path, copy->repository->top));
}

char *installed_namesake(const struct result *row, const struct twin *twin)
{
    const char *source = NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const GPtrArray *lists[] = {row->sites, row->first_call_sites};
    for (size_t n = 0; n < G_N_ELEMENTS(lists); n++) {
        for (guint i = 0; lists[n] && i < lists[n]->len; i++) {
            const struct site *site = lists[n]->pdata[i];
            for (const struct stack_node *node = site->stack; node; node = node->caller) {
                const struct source_line *frame = node->frame;
                if (!frame->file || !g_hash_table_add(seen, (char *)frame->file))
                    continue;
                if (is_of_copy(twin->copy, frame, twin->probe->condition.folder))
                    return NULL;
                if (!source && frame->author == AUTHOR_PACKAGE)
                    source = source_like(twin->copy, node);
            }
        }
    }
    return source || !twin->plain->run ? g_strdup(source) : program_like(twin->copy, twin->plain);
}
