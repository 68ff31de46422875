#include "compile/stored_probes.h"

#include "base/yaml.h"

#include <string.h>

static void stored_probe_free(void *data)
{
    struct stored_probe *probe = data;
    g_free(probe->topic);
    g_free(probe->variant);
    g_free(probe->call);
    g_free(probe->setup);
    g_free(probe->answer);
    g_free(probe->since);
    g_free(probe);
}

static bool read_stored_probe(const char *name, const struct node *map, GPtrArray *probes,
                              GError **error)
{
    struct stored_probe *probe = g_new0(struct stored_probe, 1);
    g_ptr_array_add(probes, probe);
    size_t topic = strcspn(name, "/");
    probe->topic = g_strndup(name, topic);
    probe->variant = g_strdup(name[topic] ? name + topic + 1 : "");
    static const char *const keys[] = {"call", "setup", "answer", "since", NULL};
    return node_check_keys(map, name, keys, error) &&
           node_get_text(map, "call", &probe->call, error) &&
           (probe->call || node_fail(map, error, "the key 'call' is missing or empty")) &&
           node_get_text(map, "setup", &probe->setup, error) &&
           node_get_text(map, "answer", &probe->answer, error) &&
           node_get_text(map, "since", &probe->since, error);
}

GPtrArray *stored_probes_read(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(stored_probe_free);
    g_autofree char *path = g_build_filename(folder, "probes.yml", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&probes);
    struct document *document = document_read(path, error);
    const struct node *root = document ? document->root : NULL;
    bool read = root && node_check_names(root, "the probes", "probe", error);
    for (size_t i = 0; read && i < root->count; i++)
        read = read_stored_probe(root->keys[i]->text, root->items[i], probes, error);
    document_free(document);
    return read ? g_steal_pointer(&probes) : NULL;
}
