#include "base/textfile.h"
#include "report/json.h"

#include <stdlib.h>
#include <string.h>

enum { REPORT_LIMIT = 64 << 20 };

/* The limit on a file bounds memory only if its tree is in proportion to its text. A report with
 * no white space asks for about 10 bytes for each of its own, and `{},` for 70. */
enum { MOST_GROWTH = 20, FREE_BYTES = 4 << 20 };

/* jansson's allocator takes no context. */
static struct parsing {
    const char *text;
    size_t length, read, allocated;
    bool too_dense, out_of_memory;
} parsing;

static void *allocate(size_t size)
{
    void *block = malloc(size);
    parsing.allocated += size;
    parsing.out_of_memory |= !block;
    return block;
}

static size_t feed(void *buffer, size_t room, void *unused G_GNUC_UNUSED)
{
    parsing.too_dense = parsing.allocated > FREE_BYTES + MOST_GROWTH * parsing.read;
    size_t length = parsing.too_dense ? 0 : MIN(room, parsing.length - parsing.read);
    memcpy(buffer, parsing.text + parsing.read, length);
    parsing.read += length;
    return length;
}

static json_t *parse(const char *text, size_t length, json_error_t *fault)
{
    parsing = (struct parsing){.text = text, .length = length};
    json_set_alloc_funcs(allocate, free);
    json_t *json = json_load_callback(feed, NULL, JSON_REJECT_DUPLICATES, fault);
    json_set_alloc_funcs(malloc, free);
    return json;
}

static void explain(const json_error_t *fault, const char *text, size_t length, GError **error)
{
    enum json_error_code code = json_error_code(fault);
    if (parsing.out_of_memory)
        fail(error, EXIT_USAGE, "there is not enough memory to read it");
    else if (parsing.too_dense)
        fail(error, EXIT_USAGE,
             "line %d: not a callcost report: it has so many tiny values that they would take "
             "over %d times their size in memory",
             fault->line, MOST_GROWTH);
    else if (code == json_error_end_of_input_expected)
        fail(error, EXIT_USAGE, "line %d: text follows the report; a file holds one report",
             fault->line);
    else if (code == json_error_null_character || code == json_error_null_byte_in_key)
        fail(error, EXIT_USAGE, "line %d: a text holds the character \\u0000", fault->line);
    else if (code == json_error_premature_end_of_input ||
             ((size_t)fault->position >= length && text[length - 1] != '}'))
        fail(error, EXIT_USAGE, "the JSON is cut off at line %d", fault->line);
    else
        fail(error, EXIT_USAGE, "invalid JSON at line %d, column %d: %s", fault->line,
             fault->column, fault->text);
}

static json_t *json_from_text(const char *text, size_t length, GError **error)
{
    size_t start = 0;
    while (start < length && g_ascii_isspace(text[start]))
        start++;
    if (start == length) {
        fail(error, EXIT_USAGE, "the file is empty");
        return NULL;
    }
    if (text[start] != '{') {
        g_autofree char *opening = g_strndup(text + start, MIN(length - start, 24));
        fail(error, EXIT_USAGE,
             "not a callcost report: it starts with '%.*s', not with '{'; -o FILE.json saves one",
             (int)strcspn(opening, "\r\n"), opening);
        return NULL;
    }
    json_error_t fault;
    json_t *json = parse(text, length, &fault);
    if (!json)
        explain(&fault, text, length, error);
    return json;
}

struct report *report_from_text(const char *text, size_t length, GError **error)
{
    json_auto_t *json = json_from_text(text, length, error);
    return json ? report_from_json(json, error) : NULL;
}

struct report *report_load(const char *path, void (*edit)(json_t *json), GError **error)
{
    g_autoptr(GString) text = textfile_read(path, REPORT_LIMIT, error);
    if (!text)
        return NULL;
    json_auto_t *json = json_from_text(text->str, text->len, error);
    if (json)
        edit(json);
    struct report *report = json ? report_from_json(json, error) : NULL;
    if (!report)
        g_prefix_error(error, "%s: ", textfile_name(path));
    return report;
}
