/* A command has tens of thousands of sites, which share a few texts. So they stay out of the JSON
 * that is edited, each of their texts stands in it once, and they are then made what reading them
 * would have made them. */
#include "base/intern.h"

#include "report/json.h"
#include "report/json_values.h"
#include "report/runs.h"
#include "report/steady.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum text_key { FUNCTION, SOURCE_FILE, OBJECT, PROGRAM, PATH, TEXT_KEYS };

/* What is kept out of one row's JSON. */
struct aside {
    GPtrArray *sites;             /* or NULL, where nothing is */
    json_t *waste;                /* which points into them */
    GHashTable *frames;           /* of their stacks */
    json_t *list;                 /* an object for each text, with the key that it has in a site */
    GHashTable *texts[TEXT_KEYS]; /* from an interned text to its string in that list */
};

static void note_text(const struct aside *aside, enum text_key key, const char *text)
{
    static const char *const names[] = {"function", "file", "object", "program", "paths"};
    if (!text || g_hash_table_contains(aside->texts[key], text))
        return;
    json_t *string = text_json(text);
    json_array_append_new(aside->list, json_pack("{so}", names[key], string));
    g_hash_table_insert(aside->texts[key], (char *)text, string);
}

static const char *edited_text(const struct aside *aside, enum text_key key, const char *text)
{
    const char *edited = json_string_value(g_hash_table_lookup(aside->texts[key], text));
    return g_strcmp0(edited, text) == 0 ? text : intern(edited);
}

static void note_texts(struct aside *aside)
{
    aside->list = json_array();
    for (enum text_key key = 0; key < TEXT_KEYS; key++)
        aside->texts[key] = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    aside->frames = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < aside->sites->len; i++) {
        const struct site *site = aside->sites->pdata[i];
        note_text(aside, PROGRAM, site->program);
        for (guint k = 0; k < site->paths->len; k++)
            note_text(aside, PATH, intern(site->paths->pdata[k]));
        for (const struct stack_node *node = site->stack;
             node && g_hash_table_add(nodes, (void *)node); node = node->caller) {
            if (!g_hash_table_add(aside->frames, (void *)node->frame))
                continue;
            note_text(aside, FUNCTION, node->frame->function);
            note_text(aside, SOURCE_FILE, node->frame->file);
            note_text(aside, OBJECT, node->frame->object);
        }
    }
}

static void edit_frame(struct source_line *frame, const void *aside)
{
    frame->function = edited_text(aside, FUNCTION, frame->function);
    frame->file = edited_text(aside, SOURCE_FILE, frame->file);
    frame->object = edited_text(aside, OBJECT, frame->object);
    frame->qualified = NULL;
}

static bool edit_changes_any(const struct aside *aside)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, aside->frames);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
        const struct source_line *old = key;
        struct source_line new = *old;
        edit_frame(&new, aside);
        if (new.function != old->function || new.file != old->file || new.object != old->object ||
            old->qualified)
            return true;
    }
    return false;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct tally_entry *)a)->name, ((const struct tally_entry *)b)->name);
}

static void edit_site(const struct aside *aside, struct site *site)
{
    site->program = edited_text(aside, PROGRAM, site->program);
    for (guint i = 0; i < site->paths->len; i++) {
        g_autofree char *path = site->paths->pdata[i];
        site->paths->pdata[i] = g_strdup(edited_text(aside, PATH, intern(path)));
    }
    g_clear_pointer(&site->unlisted, g_ptr_array_unref);
    if (isnan(site->per_call))
        tally_clear(&site->errors);
    if (site->errors.count > 1)
        qsort(site->errors.entries, site->errors.count, sizeof *site->errors.entries, by_name);
    site->kernel_ns = number_rounded(site->kernel_ns, TIME_DIGITS);
    site->blocked_ns = number_rounded(site->blocked_ns, TIME_DIGITS);
    for (guint i = 0; site->path_costs && i < site->path_costs->len; i++) {
        struct path_cost *cost = &g_array_index(site->path_costs, struct path_cost, i);
        cost->kernel_ns = number_rounded(cost->kernel_ns, TIME_DIGITS);
        cost->blocked_ns = number_rounded(cost->blocked_ns, TIME_DIGITS);
    }
}

/* `result` is NULL where the report could not be read. */
static void bring_back(struct aside *aside, struct result *result)
{
    if (result) {
        if (edit_changes_any(aside))
            sites_edit_frames(aside->sites, edit_frame, aside);
        for (guint i = 0; i < aside->sites->len; i++)
            edit_site(aside, aside->sites->pdata[i]);
        result->sites = g_ptr_array_ref(aside->sites);
        g_autoptr(GError) fault = NULL;
        result->waste =
            read_wastes(&(struct cursor){.value = aside->waste, .fault = &fault}, result->sites);
        steady_derive(result);
        if (result->command->runs && result->command->runs->count == 1) /* derived without them */
            g_clear_pointer(&result->command->runs, runs_free);
        runs_derive(result);
    }
    g_ptr_array_unref(aside->sites);
    json_decref(aside->waste);
    json_decref(aside->list);
    g_hash_table_unref(aside->frames);
    for (enum text_key key = 0; key < TEXT_KEYS; key++)
        g_hash_table_unref(aside->texts[key]);
}

struct report *report_through_json(struct report *report,
                                   void (*edit)(json_t *json, const void *data), const void *data,
                                   GError **error)
{
    guint count = report->results->len;
    g_autofree struct aside *asides = g_new0(struct aside, count);
    for (guint i = 0; i < count; i++) {
        struct result *result = report->results->pdata[i];
        asides[i].sites =
            result->command && !result->command->part_of ? g_steal_pointer(&result->sites) : NULL;
    }
    json_auto_t *json = report_to_json(report);
    report_free(report);
    const json_t *rows = json_object_get(json, "results");
    for (guint i = 0; i < count; i++)
        if (asides[i].sites) {
            note_texts(&asides[i]);
            json_object_set(json_array_get(rows, i), "texts_of_sites", asides[i].list);
        }
    edit(json, data);
    for (guint i = 0; i < count; i++)
        if (asides[i].sites) {
            json_t *row = json_array_get(rows, i);
            asides[i].waste = json_incref(json_object_get(row, "waste"));
            json_object_del(row, "waste");
            json_object_del(row, "texts_of_sites");
        }
    report = report_from_json(json, error);
    for (guint i = 0; i < count; i++)
        if (asides[i].sites)
            bring_back(&asides[i], report ? report->results->pdata[i] : NULL);
    return report;
}
