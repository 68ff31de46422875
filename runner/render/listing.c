#include "render/listing.h"

static bool choose(const char *option, const char *word, const char *const *choices,
                   unsigned *index, GError **error)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (*index = 0; choices[*index]; ++*index) {
        if (!word || g_ascii_strcasecmp(word, choices[*index]) == 0)
            return true;
        const char *separator = choices[*index + 1] ? ", " : " or ";
        g_string_append_printf(all, "%s%s", *index ? separator : "", choices[*index]);
    }
    return fail(error, EXIT_USAGE, "--%s takes %s, not '%s'", option, all->str, word);
}

bool listing_parse(struct listing *listing, const char *by, const char *sort, unsigned top,
                   GError **error)
{
    static const char *const keys[] = {"line", "function", "package", "program",
                                       "path", "syscall",  NULL};
    static const char *const units[] = {"time", "count", NULL};
    unsigned key = 0, unit = 0;
    if (!choose("by", by, keys, &key, error) || !choose("sort", sort, units, &unit, error))
        return false;
    *listing = (struct listing){key, unit, sort != NULL, top};
    return true;
}

enum unit listing_unit(const struct listing *listing, const struct result *result)
{
    if (row_has_unit(result, listing->sort))
        return listing->sort;
    return row_has_unit(result, UNIT_TIME) ? UNIT_TIME : UNIT_COUNT;
}
