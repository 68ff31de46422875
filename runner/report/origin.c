#include "report/origin.h"

#include "base/tables.h"
#include "report/nearest.h"
#include "report/steady.h"

#include <string.h>

#define FRAME(site, i) (&g_array_index((site)->stack, struct source_line, i))

static void origin_free(void *data)
{
    struct origin *origin = data;
    g_free(origin->function);
    g_ptr_array_unref(origin->sites);
    g_free(origin);
}

/* All these texts are interned. */
static char *key_of(const struct site *site, guint first, guint end)
{
    GString *key = g_string_new(site->syscall);
    for (guint i = first; i < end; i++) {
        const struct source_line *frame = FRAME(site, i);
        g_string_append_printf(key, ";%p %p", (const void *)frame->function,
                               (const void *)(frame->file ? frame->file : frame->object));
    }
    return g_string_free(key, FALSE);
}

char *stack_without_lines(const struct site *site)
{
    return key_of(site, 0, site->stack->len);
}

static struct origin origin_of(const struct site *site)
{
    int nearest = stack_nearest(site->stack);
    if (nearest < 0)
        return (struct origin){.function = key_of(site, 0, 0)};
    const struct source_line *frame = FRAME(site, nearest);
    return (struct origin){.function = key_of(site, (guint)nearest, (guint)nearest + 1),
                           .line = frame->line,
                           .is_own = frame_is_own(frame)};
}

static void find_company(const GPtrArray *origins)
{
    g_autoptr(GHashTable) by_line = groups_new();
    for (guint i = 0; i < origins->len; i++) {
        const struct origin *origin = origins->pdata[i];
        g_autofree char *key = g_strdup_printf(
            "%s:%u", origin->function + strcspn(origin->function, ";"), origin->line);
        groups_add(by_line, key, origin);
    }
    GHashTableIter each;
    void *value;
    for (g_hash_table_iter_init(&each, by_line); g_hash_table_iter_next(&each, NULL, &value);) {
        const GPtrArray *line = value;
        guint company = 0;
        for (guint i = 0; i < line->len; i++) {
            const struct site *site = ((const struct origin *)line->pdata[i])->sites->pdata[0];
            if (name_can_be_steady(site->syscall, HAS_STACKS))
                company += g_str_hash(site->syscall);
        }
        for (guint i = 0; i < line->len; i++)
            ((struct origin *)line->pdata[i])->company = company;
    }
}

GPtrArray *origins_of(const GPtrArray *sites, const unsigned *evidence)
{
    GPtrArray *origins = g_ptr_array_new_with_free_func(origin_free);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < sites->len; i++) {
        struct site *site = sites->pdata[i];
        struct origin found = origin_of(site);
        g_autofree char *key = g_strdup_printf("%s:%u", found.function, found.line);
        struct origin *origin = g_hash_table_lookup(known, key);
        if (origin) {
            g_free(found.function);
        } else {
            found.sites = g_ptr_array_new();
            origin = g_memdup2(&found, sizeof found);
            g_ptr_array_add(origins, origin);
            g_hash_table_insert(known, g_steal_pointer(&key), origin);
        }
        origin->count += evidence ? site_steady(site, *evidence) : site->per_call;
        g_ptr_array_add(origin->sites, site);
    }
    find_company(origins);
    return origins;
}
