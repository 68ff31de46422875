#ifdef CALLCOST_LINUX

#include "stack/node/source.h"

#include "stack/author.h"
#include "stack/language.h"
#include "stack/node/source_map.h"

#include <string.h>

enum { SCRIPT_SOURCE = 8, SCRIPT_NAME = 16, SCRIPT_FIRST_LINE = 24, SCRIPT_NUMBER = 64 };
enum { SHARED_DATA = 8, INTERPRETER_BYTECODE = 8, DEBUG_INFO_SCRIPT = 24, SCOPE_VARIABLES = 24 };
enum { MOST_SCRIPT_BYTES = 8 << 20, MOST_MAP_CHARACTERS = 32 << 20, LINES_AFTER_MAP = 4 };

struct script {
    struct v8_identity identity; /* first, since it is the key */
    char *file;
    enum author author;
    int32_t first_line;
    GArray *line_ends; /* the positions of the line breaks; NULL if the source can't be read */
    GArray *map;       /* NULL unless a loader has rewritten the file */
};

struct v8_scripts {
    GHashTable *known;
    size_t bytes;
};

bool v8_identify(struct v8_heap *heap, uint64_t shared, struct v8_identity *identity)
{
    const struct v8_layout *layout = heap->layout;
    uint64_t script = v8_field(heap, shared, layout->release.shared_script);
    if (v8_is(heap, script, layout->type.debug_info))
        script = v8_field(heap, script, DEBUG_INFO_SCRIPT);
    *identity = (struct v8_identity){script, heap->stopped->thread,
                                     v8_integer(v8_field(heap, script, SCRIPT_NUMBER)),
                                     v8_int_field(heap, shared, layout->shared_flags + 4)};
    return v8_is(heap, script, layout->type.script);
}

uint64_t v8_bytecode_of(struct v8_heap *heap, uint64_t shared)
{
    const struct v8_layout *layout = heap->layout;
    uint64_t data = v8_field(heap, shared, SHARED_DATA);
    if (v8_is(heap, data, layout->type.code))
        data = v8_field(heap, data, layout->release.code_data);
    if (v8_is(heap, data, layout->type.interpreter_data))
        data = v8_field(heap, data, INTERPRETER_BYTECODE);
    return v8_is(heap, data, layout->type.bytecode) ? data : 0;
}

uint64_t v8_positions_of(struct v8_heap *heap, uint64_t shared)
{
    return v8_field(heap, v8_bytecode_of(heap, shared), heap->layout->release.bytecode_positions);
}

/* In a function's scope, the names and kinds of its captured variables come first, then its name,
 * a number, and the name that V8 has inferred from an assignment. */
static char *function_name(struct v8_heap *heap, uint64_t shared, bool is_top_level)
{
    enum { MOST_LISTED_NAMES = 74, MOST_VARIABLES = 1 << 24 };
    uint64_t scope = v8_field(heap, shared, heap->layout->release.shared_name);
    uint64_t names[2] = {scope, 0};
    if (v8_is(heap, scope, heap->layout->type.scope)) {
        int32_t count = v8_integer(v8_field(heap, scope, SCOPE_VARIABLES));
        if (count < 0 || count > MOST_VARIABLES)
            return NULL;
        int at = heap->layout->scope_first_variable +
                 8 * (count + (count > MOST_LISTED_NAMES ? 1 : count));
        names[0] = is_top_level ? 0 : v8_field(heap, scope, at);
        names[1] = is_top_level ? 0 : v8_field(heap, scope, at + 16);
    } else if (!v8_is_integer(scope) && v8_string_length(heap, scope) < 0) {
        return NULL;
    }
    if (!v8_is_integer(names[0]) && v8_string_length(heap, names[0]) != 0)
        return v8_text(heap, names[0]);
    return v8_string_length(heap, names[1]) > 0 ? v8_text(heap, names[1]) : g_strdup("<anonymous>");
}

static GArray *find_line_ends(struct v8_heap *heap, uint64_t source)
{
    int32_t length = v8_string_length(heap, source);
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    gunichar2 piece[4096], before = 0;
    for (uint32_t at = 0; (int64_t)at < length;) {
        uint32_t count = MIN((uint32_t)length - at, G_N_ELEMENTS(piece));
        if (!v8_string_copy(heap, source, at, count, piece))
            return NULL;
        for (uint32_t i = 0; i < count; before = piece[i++], at++)
            if (piece[i] == '\r' || (piece[i] == '\n' && before != '\r') || piece[i] == 0x2028 ||
                piece[i] == 0x2029)
                g_array_append_val(ends, at);
    }
    return length < 0 ? NULL : g_steal_pointer(&ends);
}

static uint32_t line_start(const GArray *line_ends, guint index)
{
    return index ? g_array_index(line_ends, uint32_t, index - 1) + 1 : 0;
}

static char *ascii_at(struct v8_heap *heap, uint64_t source, uint32_t start, uint32_t length)
{
    g_autofree gunichar2 *units = g_new(gunichar2, length);
    if (!v8_string_copy(heap, source, start, length, units))
        return NULL;
    char *text = g_malloc0(length + 1);
    for (uint32_t i = 0; i < length; i++)
        text[i] = (char)MIN(units[i], 0x7f);
    return text;
}

static GArray *find_map(struct v8_heap *heap, uint64_t source, const struct script *script)
{
    const GArray *ends = script->line_ends;
    uint32_t end = (uint32_t)v8_string_length(heap, source);
    for (guint back = 0; ends && back <= MIN(ends->len, LINES_AFTER_MAP); back++) {
        uint32_t start = line_start(ends, ends->len - back), length = end - start;
        end = start - 1;
        if (length < sizeof SOURCE_MAP_COMMENT || length > MOST_MAP_CHARACTERS)
            continue;
        g_autofree char *head = ascii_at(heap, source, start, strlen(SOURCE_MAP_COMMENT));
        if (g_strcmp0(head, SOURCE_MAP_COMMENT) == 0) {
            g_autofree char *comment = ascii_at(heap, source, start, length);
            return comment ? source_map_read(comment, script->file) : NULL;
        }
    }
    return NULL;
}

/* An ES module is named by its URL. What `eval` runs has no name. */
static char *file_of(struct v8_heap *heap, uint64_t script)
{
    g_autofree char *name = v8_text(heap, v8_field(heap, script, SCRIPT_NAME));
    if (!name || !*name)
        return NULL;
    if (g_str_has_prefix(name, "data:"))
        name[strcspn(name, ",")] = '\0';
    if (!g_str_has_prefix(name, "file://"))
        return g_steal_pointer(&name);
    name[strcspn(name, "?#")] = '\0';
    char *path = g_filename_from_uri(name, NULL, NULL);
    return path ? path : g_steal_pointer(&name);
}

static enum author author_of(const char *file)
{
    return file ? author_of_script(file, g_str_has_prefix(file, "node:")) : AUTHOR_UNKNOWN;
}

static guint hash_script(const void *key)
{
    return g_int64_hash(&((const struct v8_identity *)key)->script);
}

static gboolean same_script(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct v8_identity)) == 0;
}

static void free_script(void *data)
{
    struct script *script = data;
    g_free(script->file);
    if (script->line_ends)
        g_array_unref(script->line_ends);
    if (script->map)
        g_array_unref(script->map);
    g_free(script);
}

static size_t bytes_of(GArray *array)
{
    return array ? (size_t)array->len * g_array_get_element_size(array) : 0;
}

struct v8_scripts *v8_scripts_new(void)
{
    struct v8_scripts *scripts = g_new0(struct v8_scripts, 1);
    scripts->known = g_hash_table_new_full(hash_script, same_script, free_script, NULL);
    return scripts;
}

void v8_scripts_free(struct v8_scripts *scripts)
{
    g_hash_table_unref(scripts->known);
    g_free(scripts);
}

/* NULL while the collector is moving its texts. */
static const struct script *script_of(struct v8_heap *heap, struct v8_scripts *scripts,
                                      struct v8_identity identity)
{
    identity.function_number = 0;
    struct script *script = g_hash_table_lookup(scripts->known, &identity);
    if (script)
        return script;
    if (scripts->bytes > MOST_SCRIPT_BYTES) {
        g_hash_table_remove_all(scripts->known);
        scripts->bytes = 0;
    }
    char *file = file_of(heap, identity.script);
    uint64_t source = v8_field(heap, identity.script, SCRIPT_SOURCE);
    script = g_new(struct script, 1);
    *script = (struct script){identity,
                              file,
                              author_of(file),
                              v8_integer(v8_field(heap, identity.script, SCRIPT_FIRST_LINE)),
                              file ? find_line_ends(heap, source) : NULL,
                              NULL};
    script->map = find_map(heap, source, script);
    if (heap->is_moving) {
        free_script(script);
        return NULL;
    }
    g_hash_table_add(scripts->known, script);
    scripts->bytes += sizeof *script + (file ? strlen(file) : 0) + bytes_of(script->line_ends) +
                      bytes_of(script->map);
    return script;
}

static unsigned line_at(const struct script *script, int64_t position)
{
    if (position < 0 || !script->line_ends)
        return 0;
    guint low = 0;
    for (guint high = script->line_ends->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(script->line_ends, uint32_t, middle) < position)
            low = middle + 1;
        else
            high = middle;
    }
    unsigned line = (unsigned)MAX((int64_t)script->first_line + low + 1, 0);
    unsigned column = (unsigned)position - line_start(script->line_ends, low);
    return script->map ? source_map_line(script->map, line, column) : line;
}

const struct frame *v8_frame_at(struct v8_heap *heap, struct v8_scripts *scripts,
                                struct v8_place place)
{
    struct v8_identity identity;
    if (!v8_identify(heap, place.shared, &identity))
        return NULL;
    g_autofree char *name = function_name(heap, place.shared, identity.function_number == 0);
    const struct script *script = name ? script_of(heap, scripts, identity) : NULL;
    if (!script)
        return NULL;
    struct v8_position at = v8_position_at(heap, v8_positions_of(heap, place.shared), place.offset);
    if (heap->is_moving)
        return NULL;
    return language_frame(name, script->file, line_at(script, at.character), script->author);
}

#endif
