#include "catalog/thrown.h"

#include <stdlib.h>

char *thrown_in_users_text(const struct probe *probe, const char *error)
{
    g_autoptr(GRegex) start =
        g_regex_new("\\Acallcost_unit\\d+\\.\\w+:(\\d+): ", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(start, error, 0, &match))
        return g_strdup(error);
    int end = 0;
    g_match_info_fetch_pos(match, 0, NULL, &end);
    g_autofree char *digits = g_match_info_fetch(match, 1);
    unsigned line = (unsigned)strtoul(digits, NULL, 10);
    for (guint i = 0; probe->users && probe->places && i < probe->places->len; i++) {
        const struct text_place *place = &g_array_index(probe->places, struct text_place, i);
        if (g_str_has_prefix(error, place->file) && place->first <= line && line <= place->last)
            return g_strdup_printf("%s:%u: %s", place->text, line - place->first + 1, error + end);
    }
    return g_strdup(error + end);
}
