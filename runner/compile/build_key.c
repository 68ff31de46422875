#include "compile/build_key.h"

#include <string.h>
#include <sys/stat.h>

/* With its end, so that moving text from one part to the next changes the digest. */
static void add_text(GChecksum *digest, const char *text)
{
    text = text ? text : "";
    g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void add_texts(GChecksum *digest, char *const *texts)
{
    for (; texts && *texts; texts++)
        add_text(digest, *texts);
    add_text(digest, "");
}

static void add_folder(GChecksum *digest, const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GList *names = NULL;
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));)
        names =
            g_list_insert_sorted(names, g_build_filename(path, name, NULL), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next) {
        g_autofree char *text = NULL;
        if (g_file_get_contents(name->data, &text, NULL, NULL))
            add_text(digest, text);
        else if (g_str_has_suffix(name->data, "/compile"))
            add_folder(digest, name->data);
    }
    g_list_free_full(names, g_free);
}

static GChecksum *begin(const struct toolchain *toolchain)
{
    GChecksum *digest = g_checksum_new(G_CHECKSUM_SHA256);
    add_text(digest, CALLCOST_VERSION);
    GHashTable *facts = toolchain->scope->values;
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(facts), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next)
        if (!g_str_equal(name->data, "found"))
            add_text(digest, g_hash_table_lookup(facts, name->data));
    /* A distribution's update may leave the version as it was. */
    struct stat info = {0};
    stat(scope_value(toolchain->scope, "executable"), &info);
    g_autofree char *stamp =
        g_strdup_printf("%lld %lld", (long long)info.st_size, (long long)info.st_mtime);
    add_text(digest, stamp);
    return digest;
}

static char *finish(GChecksum *digest, const struct toolchain *toolchain, const char *kind)
{
    g_autofree char *language = g_path_get_basename(toolchain->runtime->folder);
    char *key = g_strdup_printf("%s-%s-%.32s", language, kind, g_checksum_get_string(digest));
    g_checksum_free(digest);
    return key;
}

char *build_key(const struct toolchain *toolchain, const struct catalog_options *options,
                const GPtrArray *probes, bool has_project)
{
    GChecksum *digest = begin(toolchain);
    add_folder(digest, toolchain->runtime->folder);
    const struct probe *first = probes->pdata[0];
    add_texts(digest, first->users ? options->env : NULL);
    add_texts(digest, first->env);
    add_text(digest, has_project ? "project" : "");
    for (guint i = 0; i < probes->len; i++) {
        const struct probe *probe = probes->pdata[i];
        add_text(digest, probe->setup);
        add_text(digest, probe->call);
        add_text(digest, probe->answer);
        add_text(digest, probe->before ? "before" : "");
        add_text(digest, probe->before);
        for (guint k = 0; probe->params && k < probe->params->len; k++) {
            const struct param *param = &g_array_index(probe->params, struct param, k);
            g_autofree char *text = g_strdup_printf("%s=%u", param->name, param->value);
            add_text(digest, text);
        }
        add_text(digest, "");
    }
    return finish(digest, toolchain, first->users ? "calls" : "probes");
}

char *store_key(const struct toolchain *toolchain, const char *project)
{
    GChecksum *digest = begin(toolchain);
    add_text(digest, project);
    return finish(digest, toolchain, "store");
}

char *prepared_key(const struct toolchain *toolchain)
{
    GChecksum *digest = begin(toolchain);
    add_folder(digest, toolchain->runtime->folder);
    return finish(digest, toolchain, "prepared");
}
