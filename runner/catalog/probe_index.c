#include "catalog/probe_index.h"

#include "report/topic.h"

enum { TOPIC, TOPIC_ARRIVAL, LANGUAGE, RUNTIME_ARRIVAL, IS_VARIANT, ARRIVAL, KEYS };

struct index_entry {
    struct probe *probe;
    unsigned keys[KEYS];
};

struct probe_index {
    GPtrArray *probes;
    bool sorted;
    unsigned added;
    GHashTable *entries;  /* by id */
    GHashTable *firsts;   /* the first entry of each topic */
    GHashTable *arrivals; /* when each "TOPIC" and "TOPIC/RUNTIME" was first seen */
};

struct probe_index *probe_index_new(void)
{
    struct probe_index *index = g_new0(struct probe_index, 1);
    index->probes = g_ptr_array_new_with_free_func(probe_free);
    index->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    index->firsts = g_hash_table_new(g_str_hash, g_str_equal);
    index->arrivals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return index;
}

void probe_index_free(struct probe_index *index)
{
    g_hash_table_unref(index->arrivals);
    g_hash_table_unref(index->firsts);
    g_hash_table_unref(index->entries);
    g_ptr_array_unref(index->probes);
    g_free(index);
}

static unsigned arrival_of(struct probe_index *index, const char *topic, const char *runtime)
{
    g_autofree char *name = g_build_path("/", topic, runtime, NULL);
    if (!g_hash_table_contains(index->arrivals, name))
        g_hash_table_insert(index->arrivals, g_strdup(name), GUINT_TO_POINTER(index->added));
    return GPOINTER_TO_UINT(g_hash_table_lookup(index->arrivals, name));
}

static unsigned language_rank(const struct probe *probe)
{
    static const char *const order[] = {"c",  "rust",   "musl", "c32",  "cpp",
                                        "go", "python", "node", "java", "ruby"};
    unsigned ranked = probe->topic ? G_N_ELEMENTS(order) : 1;
    unsigned rank = 0;
    while (rank < ranked && !g_str_equal(order[rank], probe->parts.language))
        rank++;
    return rank;
}

static int compare_entries(const struct index_entry *a, const struct index_entry *b)
{
    for (int key = 0; key < KEYS; key++)
        if (a->keys[key] != b->keys[key])
            return a->keys[key] < b->keys[key] ? -1 : 1;
    return 0;
}

static void withdraw_topic(struct probe_index *index, const char *topic)
{
    g_hash_table_remove(index->firsts, topic);
    g_hash_table_remove(index->arrivals, topic);
    for (guint i = index->probes->len; i-- > 0;) {
        const struct probe *probe = index->probes->pdata[i];
        if (probe->parts.topic != topic)
            continue;
        g_autofree char *runtime = g_build_path("/", topic, probe->parts.runtime, NULL);
        g_hash_table_remove(index->arrivals, runtime);
        g_hash_table_remove(index->entries, probe->id);
        g_ptr_array_remove_index(index->probes, i);
    }
}

bool probe_index_add(struct probe_index *index, struct probe *probe)
{
    const struct probe *resident = probe_index_first_of_topic(index, probe->parts.topic);
    if (resident && resident->topic && !probe->topic)
        withdraw_topic(index, probe->parts.topic);
    else if (resident &&
             ((!resident->topic && probe->topic) || probe_index_find(index, probe->id))) {
        probe_free(probe);
        return false;
    }
    const struct id_parts *parts = &probe->parts;
    struct index_entry *entry = g_new(struct index_entry, 1);
    entry->probe = probe;
    entry->keys[TOPIC] = probe->topic ? topic_rank(parts->topic) : G_MAXUINT;
    entry->keys[TOPIC_ARRIVAL] = arrival_of(index, parts->topic, NULL);
    entry->keys[LANGUAGE] = language_rank(probe);
    entry->keys[RUNTIME_ARRIVAL] = arrival_of(index, parts->topic, parts->runtime);
    entry->keys[IS_VARIANT] = *parts->variant != '\0';
    entry->keys[ARRIVAL] = index->added++;
    g_hash_table_insert(index->entries, probe->id, entry);
    g_ptr_array_add(index->probes, probe);
    index->sorted = false;

    const struct index_entry *first = g_hash_table_lookup(index->firsts, parts->topic);
    if (!first || compare_entries(entry, first) < 0)
        g_hash_table_insert(index->firsts, (char *)parts->topic, entry);
    return true;
}

struct probe *probe_index_find(const struct probe_index *index, const char *id)
{
    const struct index_entry *entry = g_hash_table_lookup(index->entries, id);
    return entry ? entry->probe : NULL;
}

const struct probe *probe_index_first_of_topic(const struct probe_index *index, const char *topic)
{
    const struct index_entry *entry = g_hash_table_lookup(index->firsts, topic);
    return entry ? entry->probe : NULL;
}

static int compare_probes(const void *a, const void *b, void *entries)
{
    return compare_entries(g_hash_table_lookup(entries, (*(struct probe *const *)a)->id),
                           g_hash_table_lookup(entries, (*(struct probe *const *)b)->id));
}

void probe_index_sort(const struct probe_index *index, GPtrArray *probes)
{
    g_ptr_array_sort_with_data(probes, compare_probes, index->entries);
}

const GPtrArray *probe_index_probes(struct probe_index *index)
{
    if (!index->sorted)
        probe_index_sort(index, index->probes);
    index->sorted = true;
    return index->probes;
}
