#include "compare/merge.h"

#include "base/tables.h"
#include "compare/facts.h"
#include "compare/labels.h"
#include "compare/outliers.h"
#include "report/id.h"
#include "report/topic.h"

enum { MOST_CELLS = 2000000 };

static void column_free(void *data)
{
    g_free(((struct merge_column *)data)->label);
    g_free(data);
}

static void row_free(void *data)
{
    struct merge_row *row = data;
    g_free(row->probe);
    g_free(row->cells);
    g_free(row);
}

static void add_columns(struct merge *merge, const GPtrArray *reports, char *const *files)
{
    g_autofree char **labels = labels_of((const struct report *const *)reports->pdata,
                                         (const char *const *)files, reports->len);
    for (guint i = 0; i < reports->len; i++) {
        struct merge_column column = {labels[i], files[i], reports->pdata[i], 0};
        g_ptr_array_add(merge->columns, g_memdup2(&column, sizeof column));
    }
}

static bool has_room(const struct merge *merge, size_t more_rows, GError **error)
{
    if ((merge->rows->len + more_rows) * merge->columns->len <= MOST_CELLS)
        return true;
    return fail(error, EXIT_USAGE,
                "these reports would make a table of more than %d cells: merge fewer at a time",
                MOST_CELLS);
}

/* Machines number their CPUs differently, so a report's second CPU meets the others' second. */
static bool add_results(struct merge *merge, GHashTable *rows, guint column, GError **error)
{
    const struct report *report = ((struct merge_column *)merge->columns->pdata[column])->report;
    g_autoptr(GHashTable) seen = uses_new();
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        guint place = uses_add(seen, result->id);
        const GPtrArray *of_id = g_hash_table_lookup(rows, result->id);
        if (!of_id || of_id->len < place) {
            if (!has_room(merge, 1, error))
                return false;
            struct merge_row *row = g_new0(struct merge_row, 1);
            row->id = result->id;
            row->call = result->call;
            row->probe = place == 1 ? g_strdup(result->id)
                                    : g_strdup_printf("%s (CPU #%u)", result->id, place);
            row->cells = g_new0(struct merge_cell, merge->columns->len);
            g_ptr_array_add(merge->rows, row);
            of_id = groups_add(rows, result->id, row);
        }
        ((struct merge_row *)of_id->pdata[place - 1])->cells[column].result = result;
    }
    return true;
}

static int by_topic(const void *a, const void *b, void *places)
{
    guint x = GPOINTER_TO_UINT(g_hash_table_lookup(places, *(void *const *)a));
    guint y = GPOINTER_TO_UINT(g_hash_table_lookup(places, *(void *const *)b));
    return (x > y) - (x < y);
}

static bool is_users(const struct merge_row *row)
{
    const struct merge_cell *cell = row->cells;
    while (!cell->result) /* every row has one */
        cell++;
    return cell->result->kind != ROW_BUILT_IN;
}

/* Built-in topics in their own order, then the others as they came. The sort is stable. */
static void group_by_topic(GPtrArray *rows)
{
    g_autoptr(GHashTable) topics = g_hash_table_new(NULL, NULL); /* their names are interned */
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->len; i++) {
        const char *topic = id_split(((struct merge_row *)rows->pdata[i])->id).topic;
        unsigned rank =
            topic_of(topic, is_users(rows->pdata[i])) ? topic_rank(topic) : G_MAXINT + i;
        if (!g_hash_table_contains(topics, topic))
            g_hash_table_insert(topics, (char *)topic, GUINT_TO_POINTER(rank));
        g_hash_table_insert(places, rows->pdata[i], g_hash_table_lookup(topics, topic));
    }
    g_ptr_array_sort_with_data(rows, by_topic, places);
}

static bool add_rows(struct merge *merge, GError **error)
{
    g_autoptr(GHashTable) rows = groups_new();
    guint columns = merge->columns->len;
    for (guint column = 0; column < columns; column++)
        if (!add_results(merge, rows, column, error))
            return false;
    group_by_topic(merge->rows);
    for (guint i = 0; i < merge->rows->len; i++) {
        struct merge_row *row = merge->rows->pdata[i];
        outliers_mark_row(row, columns);
        for (guint column = 0; column < columns; column++)
            if (row->cells[column].odd)
                ((struct merge_column *)merge->columns->pdata[column])->odd_cells++;
    }
    return true;
}

static bool add_facts(struct merge *merge, const GPtrArray *reports, GError **error)
{
    const struct report *const *all = (const struct report *const *)reports->pdata;
    g_autoptr(GPtrArray) facts = facts_that_differ(all, reports->len);
    if (!has_room(merge, facts->len, error))
        return false;
    for (guint i = 0; i < facts->len; i++) {
        const struct fact *fact = facts->pdata[i];
        struct merge_fact merged = {fact->section, g_strdup(fact->key),
                                    fact_texts(fact, all, reports->len),
                                    g_new0(bool, reports->len)};
        if (!g_str_equal(fact->key, "cpus")) /* which CPU was quiet is chance */
            outliers_mark_fact(&merged, reports->len);
        g_ptr_array_add(merge->facts, g_memdup2(&merged, sizeof merged));
    }
    return true;
}

struct merge *merge_reports(const GPtrArray *reports, char *const *files, GError **error)
{
    struct merge *merge = g_new(struct merge, 1);
    *merge = (struct merge){
        .columns = g_ptr_array_new_with_free_func(column_free),
        .facts = g_ptr_array_new_with_free_func(g_free),
        .rows = g_ptr_array_new_with_free_func(row_free),
    };
    add_columns(merge, reports, files);
    if (add_rows(merge, error) && add_facts(merge, reports, error))
        return merge;
    merge_free(merge);
    return NULL;
}

void merge_free(struct merge *merge)
{
    if (!merge)
        return;
    for (guint i = 0; i < merge->facts->len; i++) {
        struct merge_fact *fact = merge->facts->pdata[i];
        for (guint column = 0; column < merge->columns->len; column++)
            g_free(fact->values[column]);
        g_free(fact->values);
        g_free(fact->odd);
        g_free(fact->key);
    }
    g_ptr_array_unref(merge->facts);
    g_ptr_array_unref(merge->columns);
    g_ptr_array_unref(merge->rows);
    g_free(merge);
}
