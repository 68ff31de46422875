/* Builds the tree from libyaml's events. */
#include "base/yaml.h"

#include "base/textfile.h"

#include <string.h>
#include <yaml.h>

enum { MOST_DEPTH = 16, NODE_WEIGHT = 16, MOST_WEIGHT = 32 * 1024 * 1024 };

#define NO_BREAK_SPACE "\xC2\xA0"
#define QUOTE_IT "put the text in quotes"

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    struct document *document;
    GHashTable *anchors;
    size_t weight;
    GError **error;
};

static void node_free(void *data)
{
    struct node *node = data;
    g_free(node->text);
    g_free((void *)node->items);
    g_free((void *)node->keys);
    g_free(node);
}

void document_free(struct document *document)
{
    if (!document)
        return;
    g_ptr_array_unref(document->nodes);
    g_free(document->file);
    g_free(document);
}

static bool fail_on_line(const struct reader *reader, size_t line, const char *cause)
{
    return fail(reader->error, EXIT_USAGE, "%s:%zu: %s", reader->document->file, line, cause);
}

static bool fail_here(const struct reader *reader, const char *cause)
{
    return fail_on_line(reader, reader->event.start_mark.line + 1, cause);
}

static size_t line_at(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && text[i]; i++)
        line += text[i] == '\n';
    return line;
}

static bool is_indented_with_tab(const char *text, size_t line)
{
    for (; line > 1 && *text; text++)
        line -= *text == '\n';
    return text[strspn(text, " -")] == '\t';
}

/* libyaml has two places: where it gave up, and the start of what it was reading. A bad token is
 * mended at its start, as an open quote is, and a bad structure where it broke. */
static bool fail_to_parse(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR)
        return fail_on_line(reader, line_at(reader->text, parser->problem_offset), problem);
    if (is_indented_with_tab(reader->text, line))
        return fail_on_line(reader, line, "a tab in the indentation; YAML takes only spaces there");
    size_t start = parser->context ? parser->context_mark.line + 1 : line;
    g_autoptr(GString) cause = g_string_new(problem);
    if (parser->context)
        g_string_append_printf(cause, " %s", parser->context);
    if (start != line)
        g_string_append_printf(cause, " (lines %zu to %zu)", start, line);
    g_string_append(cause, "; check the indentation, and put text in single quotes if it starts "
                           "with punctuation or contains ': '");
    return fail_on_line(reader, parser->error == YAML_SCANNER_ERROR ? start : line, cause->str);
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || fail_to_parse(reader);
}

static bool charge(struct reader *reader, size_t weight)
{
    reader->weight += weight;
    return reader->weight <= MOST_WEIGHT ||
           fail_here(reader, "aliases expand the file beyond the limit of 32 MiB");
}

static struct node *new_node(struct reader *reader, enum node_kind kind)
{
    struct node *node = g_new0(struct node, 1);
    node->kind = kind;
    node->file = reader->document->file;
    node->line = (unsigned)reader->event.start_mark.line + 1;
    g_ptr_array_add(reader->document->nodes, node);
    return node;
}

static bool read_text(struct reader *reader, struct node *node)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *value = (const char *)reader->event.data.scalar.value;
    const char *tag = (const char *)reader->event.data.scalar.tag;
    if (tag && !g_str_has_prefix(tag, "tag:yaml.org,"))
        return fail_here(reader, "an unquoted ! starts a tag in YAML; " QUOTE_IT);
    if (strlen(value) != reader->event.data.scalar.length)
        return fail_here(reader, "the text contains a NUL character");
    node->text = g_strdup(value);
    if (reader->event.data.scalar.plain_implicit && g_strv_contains(nulls, value))
        node->kind = NODE_NULL;
    return charge(reader, strlen(value));
}

/* Appends the pairs of `<<: MAP` or `<<: [MAP, ...]` whose keys are not yet among `seen`. */
static bool merge(struct node *source, GHashTable *seen, GPtrArray *keys, GPtrArray *items,
                  GError **error)
{
    bool is_list = source->kind == NODE_LIST;
    for (size_t i = 0; i < (is_list ? source->count : 1); i++) {
        const struct node *map = is_list ? source->items[i] : source;
        if (!node_check_kind(map, NODE_MAP, "what << merges", error))
            return false;
        for (size_t j = 0; j < map->count; j++)
            if (g_hash_table_add(seen, map->keys[j]->text)) {
                g_ptr_array_add(keys, map->keys[j]);
                g_ptr_array_add(items, map->items[j]);
            }
    }
    return true;
}

/* Turns a node whose items alternate between key and value into a map. */
static bool pair_up(struct node *node, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    g_autoptr(GPtrArray) merged = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i + 1 < node->count; i += 2) {
        struct node *key = node->items[i];
        if (!key->text)
            return node_fail(key, error, "an unquoted [ or { makes this key a list or a map; %s",
                             QUOTE_IT);
        bool merges = g_str_equal(key->text, "<<");
        g_ptr_array_add(merges ? merged : items, node->items[i + 1]);
        if (!merges) {
            g_ptr_array_add(keys, key);
            g_hash_table_add(seen, key->text);
        }
    }
    for (guint i = 0; i < merged->len; i++)
        if (!merge(merged->pdata[i], seen, keys, items, error))
            return false;
    g_free((void *)node->items);
    node->items = (struct node **)g_ptr_array_steal(items, &node->count);
    node->keys = (struct node **)g_ptr_array_steal(keys, NULL);
    return true;
}

static struct node *read_alias(struct reader *reader)
{
    struct node *node = g_hash_table_lookup(reader->anchors, reader->event.data.alias.anchor);
    if (!node)
        fail_here(reader, "an unquoted * starts an alias in YAML, and no anchor has this name; "
                          "put the text in quotes");
    return node && charge(reader, node->weight) ? node : NULL;
}

static char *anchor_of(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return g_strdup((char *)event->data.scalar.anchor);
    case YAML_SEQUENCE_START_EVENT:
        return g_strdup((char *)event->data.sequence_start.anchor);
    default:
        return g_strdup((char *)event->data.mapping_start.anchor);
    }
}

static struct node *read_node(struct reader *reader, unsigned depth);

static bool read_items(struct reader *reader, struct node *node, unsigned depth)
{
    if (depth >= MOST_DEPTH)
        return fail_here(reader, "lists and maps are nested deeper than the limit of 16");
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    while (advance(reader)) {
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT) {
            node->items = (struct node **)g_ptr_array_steal(items, &node->count);
            return node->kind == NODE_LIST || pair_up(node, reader->error);
        }
        struct node *item = read_node(reader, depth + 1);
        if (!item)
            break;
        g_ptr_array_add(items, item);
    }
    return false;
}

/* Reads the node that starts with the current event. */
static struct node *read_node(struct reader *reader, unsigned depth)
{
    yaml_event_type_t type = reader->event.type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(reader);
    size_t weight_before = reader->weight;
    g_autofree char *anchor = anchor_of(&reader->event);
    enum node_kind container = type == YAML_SEQUENCE_START_EVENT ? NODE_LIST : NODE_MAP;
    struct node *node = new_node(reader, type == YAML_SCALAR_EVENT ? NODE_TEXT : container);
    bool read = node->kind == NODE_TEXT ? read_text(reader, node) : read_items(reader, node, depth);
    if (!read || !charge(reader, NODE_WEIGHT))
        return NULL;
    node->weight = reader->weight - weight_before;
    /* Only now, so that no node can contain itself. */
    if (anchor)
        g_hash_table_insert(reader->anchors, g_steal_pointer(&anchor), node);
    return node;
}

/* g_str_has_prefix() would measure the rest of the file each time. */
static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* What is refused before libyaml sees it, or NULL. */
static const char *fault_of_line(const char *line)
{
    /* libyaml takes quadratic time over many of these, and none is of any use here. */
    if (starts_with(line, "%TAG"))
        return "%TAG directives are not supported";
    /* Text copied from a page brings these two along. */
    if (starts_with(line, "```"))
        return "a Markdown fence; remove this line";
    const char *key = line + strspn(line, " -");
    const char *key_end = key + strcspn(key, ": #\"'\r\n");
    if (starts_with(key, NO_BREAK_SPACE) || starts_with(key_end, ":" NO_BREAK_SPACE))
        return "a no-break space (U+00A0); type an ordinary space in its place";
    return NULL;
}

static bool check_lines(const struct reader *reader)
{
    size_t number = 1;
    for (const char *line = reader->text; *line;) {
        const char *fault = fault_of_line(line);
        if (fault)
            return fail_on_line(reader, number, fault);
        line += strcspn(line, "\r\n");
        number += *line == '\n';
        line += *line != '\0';
    }
    return true;
}

static bool read_stream(struct reader *reader)
{
    struct document *document = reader->document;
    document->root = new_node(reader, NODE_NULL);
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        size_t line = reader->event.start_mark.line + 1;
        struct node *root = advance(reader) ? read_node(reader, 0) : NULL;
        if (!root)
            break;
        if (document->root->kind == NODE_NULL)
            document->root = root;
        else if (root->kind != NODE_NULL)
            return fail_on_line(reader, line, "a second YAML document starts here; use one");
    }
    return false;
}

struct document *document_parse(const char *file, const char *text, size_t length, GError **error)
{
    struct document *document = g_new0(struct document, 1);
    document->file = g_strdup(file);
    document->nodes = g_ptr_array_new_with_free_func(node_free);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct reader reader = {.text = text, .document = document, .anchors = anchors, .error = error};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    bool read = check_lines(&reader) && read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    if (read)
        return document;
    document_free(document);
    return NULL;
}

struct document *document_read(const char *path, GError **error)
{
    g_autoptr(GString) text = textfile_read(path, MOST_YAML_BYTES, error);
    return text ? document_parse(textfile_name(path), text->str, text->len, error) : NULL;
}
