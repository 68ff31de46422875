#include "count/command_sites.h"

#include <string.h>

enum { PATHS_KEPT = 8 };

/* The places of one site. */
struct part {
    GPtrArray *places;
    enum likeness likeness;
    double count;
};

static void part_clear(void *part)
{
    g_ptr_array_unref(((struct part *)part)->places);
}

static int most_used_first(const void *a, const void *b)
{
    const struct file_use *x = *(struct file_use *const *)a, *y = *(struct file_use *const *)b;
    return x->count != y->count ? (x->count < y->count) - (x->count > y->count)
                                : strcmp(x->file->path, y->file->path);
}

static void add_paths(struct site *site, const GPtrArray *places, const struct aftermath *aftermath)
{
    g_autoptr(GHashTable) sums = places_uses(places);
    g_autoptr(GHashTable) folders = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, sums);
    for (void *file, *sum; g_hash_table_iter_next(&each, &file, &sum);) {
        g_ptr_array_add(uses, sum);
        g_hash_table_add(folders, ((struct file *)file)->folder);
    }
    g_ptr_array_sort(uses, most_used_first);
    site->unlisted = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < uses->len; i++) {
        const char *path = ((struct file_use *)uses->pdata[i])->file->path;
        g_ptr_array_add(i < PATHS_KEPT ? site->paths : site->unlisted,
                        g_strdup(aftermath->shown(aftermath->data, path)));
    }
    if (uses->len > PATHS_KEPT) {
        site->path_count = uses->len;
        site->folder_count = g_hash_table_size(folders);
    }
}

static void add_site(GPtrArray *sites, const struct part *part, const struct aftermath *aftermath)
{
    const struct place *first = part->places->pdata[0];
    struct site *site = sites_add(sites, first->raw->name, WHOSE_OWN);
    site->program = first->raw->program;
    site->per_call = part->count;
    if (part->likeness == BY_WHOLE_STACK)
        aftermath->describe(aftermath->data, first->raw->stack, site->stack);
    else if (part->likeness == BY_BRIEF_STACK)
        g_array_append_vals(site->stack, first->brief, first->brief_depth);
    for (guint i = 0; i < part->places->len; i++) {
        struct place *place = part->places->pdata[i];
        place->site = sites->len - 1;
        site->unsteady += place->unsteady;
        tally_merge(&site->errors, &place->raw->errors);
        site->is_abridged |= part->likeness == BY_BRIEF_STACK && place->is_abridged;
    }
    add_paths(site, part->places, aftermath);
}

/* Adds the largest groups to `parts`, and returns the places of the others. Those without a stack
 * wait for BY_NAME, so that a program has one such site for each system call. */
static GPtrArray *keep_largest(const GPtrArray *places, enum likeness likeness, unsigned most,
                               GArray *parts)
{
    g_autoptr(GPtrArray) groups = places_grouped(places, likeness);
    GPtrArray *rest = g_ptr_array_new();
    for (guint i = 0; i < groups->len; i++) {
        struct part part = {groups->pdata[i], likeness, 0};
        bool has_stack = ((const struct place *)part.places->pdata[0])->brief_depth > 0;
        if (likeness != BY_NAME && (i >= most || !has_stack)) {
            g_ptr_array_extend(rest, part.places, NULL, NULL);
            continue;
        }
        for (guint k = 0; k < part.places->len; k++)
            part.count += ((const struct place *)part.places->pdata[k])->raw->count;
        g_ptr_array_ref(part.places);
        g_array_append_val(parts, part);
    }
    return rest;
}

static int largest_first(const void *a, const void *b)
{
    double x = ((const struct part *)a)->count, y = ((const struct part *)b)->count;
    return (x < y) - (x > y);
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

void places_into_result(const GPtrArray *places, const struct aftermath *aftermath, unsigned whole,
                        unsigned brief, struct result *result)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct part));
    g_array_set_clear_func(parts, part_clear);
    g_autoptr(GPtrArray) smaller = keep_largest(places, BY_WHOLE_STACK, whole, parts);
    g_autoptr(GPtrArray) smallest = keep_largest(smaller, BY_BRIEF_STACK, brief, parts);
    g_ptr_array_unref(keep_largest(smallest, BY_NAME, 0, parts));
    g_array_sort(parts, largest_first);
    result->sites = sites_new();
    for (guint i = 0; i < parts->len; i++)
        add_site(result->sites, &g_array_index(parts, struct part, i), aftermath);
    add_counts(result);
}
