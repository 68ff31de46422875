#include "count/window.h"

static guint hash_site(const void *key)
{
    const struct raw_site *site = key;
    return (g_direct_hash(site->stack) * 31 + g_direct_hash(site->name)) * 31 +
           g_direct_hash(site->program) + (guint)site->thread +
           8191 * (g_direct_hash(site->handovers.asked) + g_direct_hash(site->handovers.started));
}

static gboolean same_site(const void *a, const void *b)
{
    const struct raw_site *x = a, *y = b;
    return x->stack == y->stack && x->name == y->name && x->program == y->program &&
           x->thread == y->thread && x->origin == y->origin && x->from_timer == y->from_timer &&
           x->is_for_either == y->is_for_either && x->handovers.asked == y->handovers.asked &&
           x->handovers.started == y->handovers.started;
}

static void site_free(void *site)
{
    tally_clear(&((struct raw_site *)site)->errors);
    g_free(site);
}

struct window *window_new(double calls)
{
    struct window *window = g_new(struct window, 1);
    *window = (struct window){.calls = calls,
                              .sites = g_ptr_array_new_with_free_func(site_free),
                              .index = g_hash_table_new(hash_site, same_site),
                              .files = files_new()};
    return window;
}

void window_free(void *data)
{
    struct window *window = data;
    if (!window)
        return;
    g_hash_table_unref(window->index);
    g_ptr_array_unref(window->sites);
    files_free(window->files);
    g_clear_pointer(&window->steps, g_ptr_array_unref);
    g_free(window);
}

bool window_overflowed(const struct window *window)
{
    return window->most_events > 0 && window->events >= window->most_events;
}

struct raw_site *window_find(const struct window *window, const struct raw_site *key)
{
    return g_hash_table_lookup(window->index, key);
}

struct raw_site *window_add(struct window *window, const struct raw_site *key)
{
    bool is_handed_over = key->handovers.asked || key->handovers.started;
    if (is_handed_over && window->handed_over == MOST_HANDED_OVER) {
        struct raw_site plain = *key;
        plain.handovers = (struct handovers){0};
        struct raw_site *found = window_find(window, &plain);
        return found ? found : window_add(window, &plain);
    }
    window->handed_over += is_handed_over;
    struct raw_site *site = g_memdup2(key, sizeof *key);
    g_ptr_array_add(window->sites, site);
    g_hash_table_add(window->index, site);
    return site;
}

double raw_site_unreadable(const struct raw_site *site)
{
    bool lacks_stack = site->stack && site->stack->is_unreadable;
    return lacks_stack ? site->count : MIN(site->unreadable_paths, site->count);
}
