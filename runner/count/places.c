#include "count/places.h"

#include "report/nearest.h"

#include <string.h>

enum { PATHS_KEPT = 8 };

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

GPtrArray *places_of(const struct census *census, const struct wording *wording)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct source_line));
    for (guint i = 0; i < census->spots->len; i++) {
        const struct spot *spot = census->spots->pdata[i];
        if (spot->count == 0)
            continue;
        g_array_set_size(lines, 0);
        if (spot->stack)
            wording->describe(wording->data, spot->stack, lines);
        struct place *place = g_new0(struct place, 1);
        place->spot = spot;
        place->reading = mix_lines(0, (struct source_line *)lines->data, lines->len);
        for (int k = 0, nearest = stack_nearest(lines); k <= nearest; k++)
            if (k == 0 || k >= nearest - 1)
                place->brief[place->brief_depth++] = g_array_index(lines, struct source_line, k);
        place->is_abridged = place->brief_depth < lines->len;
        g_ptr_array_add(places, place);
    }
    return places;
}

struct source_line place_nearest(const struct place *place)
{
    return place->brief_depth ? place->brief[place->brief_depth - 1] : (struct source_line){0};
}

enum detail_level { WHOLE_STACK, BRIEF_STACK, NEAREST_FRAME, NO_STACK };

static uint64_t key_of(const struct place *place, enum detail_level level)
{
    struct source_line nearest = place_nearest(place);
    uint64_t hash = mix((uintptr_t)place->spot->name, 0);
    hash = mix(hash, (uintptr_t)place->spot->program);
    return level == WHOLE_STACK     ? mix(hash, place->reading)
           : level == BRIEF_STACK   ? mix_lines(hash, place->brief, place->brief_depth)
           : level == NEAREST_FRAME ? mix_lines(hash, &nearest, 1)
                                    : hash;
}

struct group {
    uint64_t key;
    GPtrArray *places;
    double count;
    enum detail_level level;
};

static void group_free(void *group)
{
    g_ptr_array_unref(((struct group *)group)->places);
    g_free(group);
}

static int largest_group_first(const void *a, const void *b)
{
    double x = (*(struct group *const *)a)->count, y = (*(struct group *const *)b)->count;
    return (x < y) - (x > y);
}

static GPtrArray *groups_of(const GPtrArray *places, enum detail_level level)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < places->len; i++) {
        uint64_t key = key_of(PLACE(places, i), level);
        struct group *group = g_hash_table_lookup(by_key, &key);
        if (!group) {
            group = g_new(struct group, 1);
            *group = (struct group){key, g_ptr_array_new(), 0, level};
            g_hash_table_insert(by_key, &group->key, group);
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group->places, PLACE(places, i));
        group->count += PLACE(places, i)->spot->count;
    }
    g_ptr_array_sort(groups, largest_group_first);
    return groups;
}

static void free_list(void *list)
{
    g_ptr_array_unref(list);
}

GPtrArray *places_by_nearest(const GPtrArray *places)
{
    g_autoptr(GPtrArray) groups = groups_of(places, NEAREST_FRAME);
    GPtrArray *lists = g_ptr_array_new_with_free_func(free_list);
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_add(lists, g_ptr_array_ref(((struct group *)groups->pdata[i])->places));
    return lists;
}

const char *path_from_project(const char *path, const char *project)
{
    size_t length = strlen(project);
    if (length < 2 || strncmp(path, project, length) != 0)
        return path;
    return path[length] == '/' ? path + length + 1 : path[length] ? path : ".";
}

static int most_used_first(const void *a, const void *b)
{
    const struct file_use *x = a, *y = b;
    return x->count != y->count ? (x->count < y->count) - (x->count > y->count)
                                : strcmp(x->file->path, y->file->path);
}

static void add_paths(struct site *site, const GPtrArray *places, const char *project)
{
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(struct file_use));
    g_autoptr(GHashTable) index = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) folders = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < places->len; i++) {
        for (const struct file_use *use = PLACE(places, i)->spot->uses; use; use = use->next) {
            guint after = GPOINTER_TO_UINT(g_hash_table_lookup(index, use->file));
            if (after) {
                g_array_index(uses, struct file_use, after - 1).count += use->count;
                continue;
            }
            g_array_append_vals(uses, use, 1);
            g_hash_table_insert(index, use->file, GUINT_TO_POINTER(uses->len));
            if (use->file->folder)
                g_hash_table_add(folders, use->file->folder);
        }
    }
    g_array_sort(uses, most_used_first);
    for (guint i = 0; i < MIN(uses->len, PATHS_KEPT); i++) {
        const char *path = g_array_index(uses, struct file_use, i).file->path;
        g_ptr_array_add(site->paths, g_strdup(path_from_project(path, project)));
    }
    if (uses->len > PATHS_KEPT) {
        site->path_count = uses->len;
        site->folder_count = g_hash_table_size(folders);
    }
}

static void add_site(GPtrArray *sites, const struct group *group, const struct wording *wording)
{
    const struct place *first = PLACE(group->places, 0);
    struct site *site = sites_add(sites, first->spot->name, WHOSE_OWN);
    site->program = first->spot->program;
    site->per_call = group->count;
    if (group->level == WHOLE_STACK && first->spot->stack)
        wording->describe(wording->data, first->spot->stack, site->stack);
    else if (group->level == BRIEF_STACK)
        g_array_append_vals(site->stack, first->brief, first->brief_depth);
    for (guint i = 0; i < group->places->len; i++) {
        struct place *place = PLACE(group->places, i);
        place->site = (int)sites->len - 1;
        tally_merge(&site->errors, &place->spot->errors);
        site->is_abridged |= group->level == BRIEF_STACK && place->is_abridged;
    }
    add_paths(site, group->places, wording->project);
}

/* Moves the largest groups to `kept`, and returns the places of the others. Those without a stack
 * wait for the last level, so that there is one such site for each name. */
static GPtrArray *keep_largest(const GPtrArray *places, enum detail_level level, unsigned most,
                               GPtrArray *kept)
{
    g_autoptr(GPtrArray) groups = groups_of(places, level);
    GPtrArray *rest = g_ptr_array_new();
    for (guint i = 0; i < groups->len; i++) {
        struct group *group = groups->pdata[i];
        if (level == NO_STACK || (i < most && PLACE(group->places, 0)->brief_depth > 0)) {
            g_ptr_array_add(kept, g_memdup2(group, sizeof *group));
            g_ptr_array_ref(group->places);
        } else {
            g_ptr_array_extend(rest, group->places, NULL, NULL);
        }
    }
    return rest;
}

static void add_counts(struct result *result)
{
    struct syscalls *syscalls = result_new_syscalls(result);
    for (guint i = 0; i < result->sites->len; i++) {
        const struct site *site = result->sites->pdata[i];
        tally_add(&syscalls->by_name, site->syscall, site->per_call);
        for (size_t k = 0; k < site->errors.count; k++) {
            const struct tally_entry *failure = &site->errors.entries[k];
            g_autofree char *name = g_strjoin(" ", site->syscall, failure->name, NULL);
            tally_add(&syscalls->errors, name, failure->amount);
        }
    }
    syscalls->calls = 1;
    syscalls->per_call = syscalls->events = tally_total(&syscalls->by_name);
    syscalls->total.per_call = syscalls->per_call;
    tally_merge(&syscalls->total.by_name, &syscalls->by_name);
    tally_merge(&syscalls->first_call, &syscalls->by_name);
    syscalls->errors_known = true;
    result->path = PATH_SYSCALL;
}

void places_into_result(const GPtrArray *places, const struct wording *wording, unsigned whole,
                        unsigned brief, struct result *result)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GPtrArray) smaller = keep_largest(places, WHOLE_STACK, whole, kept);
    g_autoptr(GPtrArray) smallest = keep_largest(smaller, BRIEF_STACK, brief, kept);
    g_ptr_array_unref(keep_largest(smallest, NO_STACK, 0, kept));
    g_ptr_array_sort(kept, largest_group_first);
    result->sites = sites_new();
    for (guint i = 0; i < kept->len; i++)
        add_site(result->sites, kept->pdata[i], wording);
    add_counts(result);
}
