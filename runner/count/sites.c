#include "count/sites.h"

#include "count/attribution.h"
#include "count/rates.h"

#include <string.h>

enum { MOST_FRAMES = 32, MOST_OF_RUNTIME = 5 };

struct gathering {
    stack_describer *describe;
    const void *data;
    GPtrArray *sites;
    GHashTable *by_key;
};

/* Leaves out the worker's own frames, which its marker has too. */
static size_t depth_within_call(const struct stack *stack, const struct stack *marker)
{
    size_t shared = 0;
    while (marker && shared + 1 < MIN(stack->depth, marker->depth) &&
           stack->frames[stack->depth - 1 - shared] == marker->frames[marker->depth - 1 - shared])
        shared++;
    return stack->depth - shared;
}

/* Stacks that read alike are one site. */
static struct site *site_for(struct gathering *gathering, const char *name, enum whose whose,
                             const GArray *lines)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_printf(key, "%s %d", name, whose);
    for (guint i = 0; lines && i < lines->len; i++) {
        const struct source_line *line = &g_array_index(lines, struct source_line, i);
        g_string_append_printf(key, " %p %p %p %u", (const void *)line->function,
                               (const void *)line->file, (const void *)line->object, line->line);
    }
    struct site *site = g_hash_table_lookup(gathering->by_key, key->str);
    if (!site) {
        site = sites_add(gathering->sites, name, whose);
        if (lines)
            g_array_append_vals(site->stack, lines->data, lines->len);
        g_hash_table_insert(gathering->by_key, g_strdup(key->str), site);
    }
    return site;
}

static void add_to(struct site *site, double events, const struct tally *errors, double share,
                   const GPtrArray *paths)
{
    site->per_call += events;
    for (size_t i = 0; i < errors->count; i++)
        tally_add(&site->errors, errors->entries[i].name, errors->entries[i].amount * share);
    texts_add_new(site->paths, paths, MOST_PATHS);
}

static void gather(struct gathering *gathering, const struct window *window,
                   const struct raw_site *raw)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct source_line));
    if (raw->stack) {
        const struct stack *marker = raw->origin == IN_CALLS ? window->marker : NULL;
        gathering->describe(raw->stack, MIN(depth_within_call(raw->stack, marker), MOST_FRAMES),
                            lines, gathering->data);
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (const struct file_use *use = raw->uses; use; use = use->next)
        g_ptr_array_add(paths, (char *)use->file->path);
    for (guint i = 0; i < paths->len / 2; i++) {
        void *last = paths->pdata[paths->len - 1 - i];
        paths->pdata[paths->len - 1 - i] = paths->pdata[i];
        paths->pdata[i] = last;
    }
    const double events[] = {raw->is_for_either ? 0 : raw->caused, raw->count - raw->caused};
    const enum whose owners[] = {whose_of(raw), WHOSE_RUNTIME};
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        if (events[i] > 0)
            add_to(site_for(gathering, raw->name, owners[i], lines), events[i], &raw->errors,
                   events[i] / raw->count, paths);
}

static int largest_first(const void *a, const void *b)
{
    const struct site *x = *(struct site *const *)a, *y = *(struct site *const *)b;
    if (x->per_call != y->per_call)
        return x->per_call < y->per_call ? 1 : -1;
    return (int)x->whose - (int)y->whose;
}

static int calls_first(const void *a, const void *b)
{
    bool x = (*(struct site *const *)a)->whose == WHOSE_RUNTIME;
    bool y = (*(struct site *const *)b)->whose == WHOSE_RUNTIME;
    return x != y ? x - y : largest_first(a, b);
}

GPtrArray *sites_of(struct window *const *windows, size_t count, unsigned most,
                    stack_describer *describe, const void *data)
{
    g_autoptr(GPtrArray) all = sites_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct gathering gathering = {describe, data, all, by_key};
    for (size_t i = 0; i < count; i++)
        for (guint k = 0; k < windows[i]->sites->len; k++)
            gather(&gathering, windows[i], windows[i]->sites->pdata[k]);

    /* However rare, a site of the call's keeps its stack before any of the runtime's does. */
    g_ptr_array_sort(all, calls_first);
    g_hash_table_remove_all(by_key);
    gathering.sites = sites_new();
    for (guint i = 0, of_runtime = 0; i < all->len; i++) {
        const struct site *site = all->pdata[i];
        of_runtime += site->whose == WHOSE_RUNTIME;
        bool keeps_stack = i < most && of_runtime <= MOST_OF_RUNTIME;
        add_to(site_for(&gathering, site->syscall, site->whose, keeps_stack ? site->stack : NULL),
               site->per_call, &site->errors, 1, site->paths);
    }
    double calls = windows_calls(windows, count);
    for (guint i = 0; i < gathering.sites->len; i++) {
        struct site *site = gathering.sites->pdata[i];
        site->per_call /= calls;
        tally_divide(&site->errors, calls);
    }
    g_ptr_array_sort(gathering.sites, largest_first);
    return gathering.sites;
}
