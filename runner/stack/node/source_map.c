#include "stack/node/source_map.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* From this place of the rewritten text to the next, or to the end of its line. */
struct stretch {
    unsigned line, column;
    unsigned original_line;
};

enum { COLUMN, SOURCE, ORIGINAL_LINE, MOST_FIELDS = 5 };

/* Each digit of base 64 has five bits and one for "more"; the lowest of them all is the sign. */
static bool read_number(const char **text, int64_t *number)
{
    static const char digits[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/";
    int64_t bits = 0;
    for (int shift = 0; shift <= 30; shift += 5) {
        const char *digit = **text ? strchr(digits, *(*text)++) : NULL;
        if (!digit)
            return false;
        bits |= (int64_t)((digit - digits) & 31) << shift;
        if (digit - digits < 32) {
            *number = bits & 1 ? -(bits >> 1) : bits >> 1;
            return true;
        }
    }
    return false;
}

static GArray *read_mappings(const char *text)
{
    g_autoptr(GArray) map = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    int64_t fields[MOST_FIELDS] = {0};
    for (unsigned line = 1; *text;) {
        if (*text == ',' || *text == ';') {
            if (*text++ == ';') {
                line++;
                fields[COLUMN] = 0;
            }
            continue;
        }
        int count = 0;
        for (int64_t step = 0; *text && *text != ',' && *text != ';'; fields[count++] += step)
            if (count == MOST_FIELDS || !read_number(&text, &step))
                return NULL;
        if (fields[COLUMN] < 0 || fields[ORIGINAL_LINE] < 0)
            return NULL;
        struct stretch next = {line, (unsigned)fields[COLUMN],
                               count > ORIGINAL_LINE ? (unsigned)fields[ORIGINAL_LINE] + 1 : 0};
        const struct stretch *last =
            map->len ? &g_array_index(map, struct stretch, map->len - 1) : NULL;
        if (!last || last->line != line || last->original_line != next.original_line)
            g_array_append_val(map, next);
    }
    return g_steal_pointer(&map);
}

static bool has_only_source(const json_t *json, const char *file)
{
    const json_t *sources = json_object_get(json, "sources");
    const char *name = json_string_value(json_array_get(sources, 0));
    const char *root = json_string_value(json_object_get(json, "sourceRoot"));
    if (json_array_size(sources) != 1 || !name || !g_path_is_absolute(file))
        return false;
    g_autofree char *whole = g_build_filename(root ? root : "", name, NULL);
    g_autofree char *from_url = g_filename_from_uri(whole, NULL, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *path = g_canonicalize_filename(from_url ? from_url : whole, folder);
    return g_str_equal(path, file);
}

GArray *source_map_read(const char *comment, const char *file)
{
    const char *data = strstr(comment, ";base64,");
    if (!data)
        return NULL;
    gsize size = 0;
    g_autofree guchar *text = g_base64_decode(strchr(data, ',') + 1, &size);
    json_t *json = json_loadb((const char *)text, size, JSON_ALLOW_NUL, NULL);
    const char *mappings = json_string_value(json_object_get(json, "mappings"));
    GArray *map = mappings && has_only_source(json, file) ? read_mappings(mappings) : NULL;
    json_decref(json);
    return map;
}

unsigned source_map_line(const GArray *map, unsigned line, unsigned column)
{
    guint low = 0;
    for (guint high = map->len; low < high;) {
        guint middle = (low + high) / 2;
        const struct stretch *at = &g_array_index(map, struct stretch, middle);
        if (at->line < line || (at->line == line && at->column <= column))
            low = middle + 1;
        else
            high = middle;
    }
    const struct stretch *found = low ? &g_array_index(map, struct stretch, low - 1) : NULL;
    return found && found->line == line ? found->original_line : 0;
}
