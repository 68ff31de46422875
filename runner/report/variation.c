#include "report/variation.h"

#include "base/intern.h"

#include <glib.h>

void variations_add(struct variations *variations, struct varying varying)
{
    if ((variations->count & (variations->count - 1)) == 0) /* full at each power of two */
        variations->entries =
            g_renew(struct varying, variations->entries, MAX(1, 2 * variations->count));
    varying.name = intern(varying.name);
    variations->entries[variations->count++] = varying;
}

const struct varying *variations_find(const struct variations *variations, const char *name)
{
    for (size_t i = 0; i < variations->count; i++)
        if (g_str_equal(variations->entries[i].name, name))
            return &variations->entries[i];
    return NULL;
}

void variations_clear(struct variations *variations)
{
    g_free(variations->entries);
    *variations = (struct variations){0};
}

const char *variation_name(enum variation variation)
{
    static const char *const names[] = {"even", "chance", "time", "trend", "race"};
    return names[variation];
}
