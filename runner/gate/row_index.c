#include "gate/row_index.h"

#include "base/tables.h"
#include "report/id.h"

#include <string.h>

struct row_index {
    const GPtrArray *results;
    GHashTable *by_word;    /* each segment of an id, and each half of a tagged runtime */
    GHashTable *by_pattern; /* what was selected so far */
};

struct row_index *row_index_new(const struct report *report)
{
    struct row_index *index = g_new(struct row_index, 1);
    *index = (struct row_index){report->results, groups_new(), groups_new()};
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        g_auto(GStrv) words = g_strsplit_set(result->id, "/@", 0);
        for (char **word = words; *word; word++) {
            const GPtrArray *group = g_hash_table_lookup(index->by_word, *word);
            if (!group || group->pdata[group->len - 1] != result)
                groups_add(index->by_word, *word, result);
        }
    }
    return index;
}

void row_index_free(struct row_index *index)
{
    g_hash_table_unref(index->by_word);
    g_hash_table_unref(index->by_pattern);
    g_free(index);
}

/* Every match holds each plain word of the pattern, so the rarest one narrows the search. */
static const GPtrArray *candidates(const struct row_index *index, const char *pattern)
{
    const GPtrArray *fewest = index->results;
    if (strpbrk(pattern, "[\\"))
        return fewest;
    g_auto(GStrv) words = g_strsplit_set(pattern, "/@", 0);
    for (char **word = words; *word; word++) {
        if (strpbrk(*word, "*?"))
            continue;
        const GPtrArray *group = g_hash_table_lookup(index->by_word, *word);
        if (!group)
            return NULL;
        if (group->len < fewest->len)
            fewest = group;
    }
    return fewest;
}

const GPtrArray *row_index_select(struct row_index *index, const char *pattern)
{
    GPtrArray *selected = g_hash_table_lookup(index->by_pattern, pattern);
    if (selected)
        return selected;
    selected = g_ptr_array_new();
    const GPtrArray *possible = candidates(index, pattern);
    for (guint i = 0; possible && i < possible->len; i++) {
        struct result *result = possible->pdata[i];
        if (id_matches(result->id, pattern))
            g_ptr_array_add(selected, result);
    }
    g_hash_table_insert(index->by_pattern, g_strdup(pattern), selected);
    return selected;
}
