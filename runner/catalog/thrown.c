#include "catalog/thrown.h"

#include <stdlib.h>

char *thrown_in_users_text(const struct probe *probe, const char *error)
{
    g_autoptr(GRegex) generated =
        g_regex_new("(?:^|: \\K)(?:/[^\\n:]*/)?(callcost_(?:unit|setup)\\d+\\.\\w+):(\\d+): ",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(generated, error, 0, &match))
        return g_strdup(error);
    int start = 0;
    int end = 0;
    g_match_info_fetch_pos(match, 0, &start, &end);
    g_autofree char *file = g_match_info_fetch(match, 1);
    g_autofree char *digits = g_match_info_fetch(match, 2);
    unsigned line = (unsigned)strtoul(digits, NULL, 10);
    for (guint i = 0; probe->users && probe->places && i < probe->places->len; i++) {
        const struct text_place *place = &g_array_index(probe->places, struct text_place, i);
        if (g_str_equal(file, place->file) && text_place_line(place, line))
            return g_strdup_printf("%.*s%s:%u: %s", start, error, place->text,
                                   text_place_line(place, line), error + end);
    }
    return g_strdup_printf("%.*s%s", start, error, error + end);
}
