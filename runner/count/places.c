#include "count/places.h"

#include "count/unsteady.h"
#include "report/nearest.h"

#define PLACE(places, i) ((struct place *)(places)->pdata[i])

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static uint64_t mix_lines(uint64_t hash, const struct source_line *lines, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        hash = mix(mix(hash, (uintptr_t)lines[i].function), (uintptr_t)lines[i].file);
        hash = mix(mix(hash, (uintptr_t)lines[i].object), lines[i].line);
    }
    return hash;
}

GPtrArray *places_of(const struct ledger *ledger, const struct aftermath *aftermath)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct source_line));
    for (guint i = 0; i < ledger->window->sites->len; i++) {
        const struct raw_site *site = ledger->window->sites->pdata[i];
        if (site->count == 0)
            continue;
        g_array_set_size(lines, 0);
        if (site->stack)
            aftermath->describe(aftermath->data, site->stack, lines);
        struct place *place = g_new0(struct place, 1);
        place->raw = site;
        place->reading = mix_lines(0, (struct source_line *)lines->data, lines->len);
        int nearest = stack_nearest(lines);
        place->approach = mix_lines(0, (struct source_line *)lines->data, (size_t)nearest + 1);
        place->is_runtimes = lines->len > 0;
        for (guint k = 0; k < lines->len; k++)
            place->is_runtimes &=
                g_array_index(lines, struct source_line, k).author >= AUTHOR_STANDARD;
        for (int k = 0; k <= nearest; k++)
            if (k == 0 || k >= nearest - 1)
                place->brief[place->brief_depth++] = g_array_index(lines, struct source_line, k);
        place->is_abridged = place->brief_depth < lines->len;
        place->unsteady = ledger->lookups.stack ? place_unsteady(place, ledger->threads == 1) : 0;
        g_ptr_array_add(places, place);
    }
    return places;
}

struct source_line place_nearest(const struct place *place)
{
    return place->brief_depth ? place->brief[place->brief_depth - 1] : (struct source_line){0};
}

static uint64_t key_of(const struct place *place, enum likeness likeness)
{
    struct source_line nearest = place_nearest(place);
    uint64_t hash = mix(mix(0, (uintptr_t)place->raw->name), (uintptr_t)place->raw->program);
    switch (likeness) {
    case BY_WHOLE_STACK:
        return mix(hash, place->reading);
    case BY_APPROACH:
        return mix(hash, place->approach);
    case BY_BRIEF_STACK:
        return mix_lines(hash, place->brief, place->brief_depth);
    case BY_NEAREST_FRAME:
        return mix_lines(hash, &nearest, 1);
    default:
        return hash;
    }
}

struct group {
    uint64_t key;
    double count;
    GPtrArray *places;
};

static int largest_first(const void *a, const void *b)
{
    double x = (*(struct group *const *)a)->count, y = (*(struct group *const *)b)->count;
    return (x < y) - (x > y);
}

static void free_list(void *list)
{
    g_ptr_array_unref(list);
}

GPtrArray *places_grouped(const GPtrArray *places, enum likeness likeness)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < places->len; i++) {
        uint64_t key = key_of(PLACE(places, i), likeness);
        struct group *group = g_hash_table_lookup(by_key, &key);
        if (!group) {
            group = g_new(struct group, 1);
            *group = (struct group){key, 0, g_ptr_array_new()};
            g_hash_table_insert(by_key, &group->key, group);
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group->places, PLACE(places, i));
        group->count += PLACE(places, i)->raw->count;
    }
    g_ptr_array_sort(groups, largest_first);
    GPtrArray *lists = g_ptr_array_new_with_free_func(free_list);
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_add(lists, ((struct group *)groups->pdata[i])->places);
    return lists;
}

static guint hash_file(const void *file)
{
    return g_str_hash(((const struct file *)file)->path); /* so that every run has one order */
}

GHashTable *places_uses(const GPtrArray *places)
{
    GHashTable *sums = g_hash_table_new_full(hash_file, NULL, NULL, g_free);
    for (guint i = 0; i < places->len; i++) {
        for (const struct file_use *use = PLACE(places, i)->raw->uses; use; use = use->next) {
            struct file_use *sum = g_hash_table_lookup(sums, use->file);
            if (!sum) {
                g_hash_table_insert(sums, use->file, g_memdup2(use, sizeof *use));
                continue;
            }
            sum->count += use->count;
            sum->repeats += use->repeats;
            sum->misses += use->misses;
            sum->tiny += use->tiny;
        }
    }
    return sums;
}
