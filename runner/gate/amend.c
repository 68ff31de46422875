#include "gate/amend.h"

#include "report/id.h"

#include <string.h>

#define INDENT "  "

static char *field_of(const char *rule)
{
    return g_strstrip(g_ascii_strdown(rule, (gssize)strcspn(rule, "=!<>")));
}

static void add_fields(GHashTable *fields, const struct node *rules)
{
    if (rules->text)
        g_hash_table_add(fields, field_of(rules->text));
    for (size_t i = 0; i < rules->count; i++)
        add_fields(fields, rules->items[i]);
}

void amend_drop_known(const struct node *root, const GPtrArray *starters)
{
    const struct node *expect = node_get(root, "expect");
    for (guint i = 0; expect && i < starters->len; i++) {
        const struct starter *starter = starters->pdata[i];
        g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (size_t k = 0; k < expect->count; k++)
            if (id_matches(starter->id, expect->keys[k]->text))
                add_fields(known, expect->items[k]);
        for (guint k = starter->rules->len; k-- > 0;) {
            g_autofree char *field = field_of(starter->rules->pdata[k]);
            if (g_hash_table_contains(known, field))
                g_ptr_array_remove_index(starter->rules, k);
        }
    }
}

/* Lines are numbered from 1, as in nodes. */
struct draft {
    char **lines;
    unsigned count;
    GString **added; /* after each line, by its number */
    GString *ending; /* new keys of the file, after all else */
};

static const char *line_at(const struct draft *draft, unsigned number)
{
    return number <= draft->count ? draft->lines[number - 1] : "";
}

static char *indent_of(const struct draft *draft, const struct node *node)
{
    const char *line = line_at(draft, node->line);
    return g_strndup(line, strspn(line, " "));
}

/* Where to add to the value of that key: after the last line that is indented further, or is an
 * item of its list. Blank lines and comments beyond that lead to the next key. */
static GString *end_of(struct draft *draft, const struct node *key)
{
    size_t depth = strspn(line_at(draft, key->line), " ");
    unsigned last = MIN(key->line, draft->count);
    for (unsigned number = last + 1; number <= draft->count; number++) {
        const char *line = line_at(draft, number), *text = line + strspn(line, " \t\r");
        size_t indent = strspn(line, " ");
        if (*text && (indent > depth || (indent == depth && g_str_has_prefix(text, "- "))))
            last = number;
        else if (*text && *text != '#')
            break;
    }
    return draft->added[last] ? draft->added[last] : (draft->added[last] = g_string_new(NULL));
}

static int index_of(const struct node *map, const char *key,
                    int (*compare)(const char *, const char *))
{
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
        if (compare(map->keys[i]->text, key) == 0)
            return (int)i;
    return -1;
}

/* Where new members of a key of the file go, and how they are indented. */
static GString *section(struct draft *draft, const struct node *root, const char *name,
                        char **indent)
{
    int at = index_of(root, name, g_ascii_strcasecmp);
    const struct node *map = node_get(root, name);
    g_autofree char *outer = root->count ? indent_of(draft, root->keys[0]) : g_strdup("");
    *indent = map && map->count ? indent_of(draft, map->keys[0]) : g_strconcat(outer, INDENT, NULL);
    if (at >= 0)
        return end_of(draft, root->keys[at]);
    g_string_append_printf(draft->ending, "\n%s%s:\n", outer, name);
    return draft->ending;
}

/* A list that other patterns share through an alias is theirs too. */
static bool takes_lines(const struct draft *draft, const struct node *expect, int at)
{
    const struct node *key = expect->keys[at], *rules = expect->items[at];
    const char *first = rules->count ? line_at(draft, rules->items[0]->line) : "";
    return rules->line > key->line && first[strspn(first, " ")] == '-';
}

/* A key can't stand twice, so a pattern that selects the same takes its place. */
static char *free_key(const struct node *expect, const char *id)
{
    GString *key = g_string_new(id);
    for (gsize end = key->len; end > 0 && index_of(expect, key->str, strcmp) >= 0; end--)
        g_string_insert_c(g_string_insert_c(key, (gssize)end, ']'), (gssize)end - 1, '[');
    return g_string_free(key, FALSE);
}

static void add_rules(struct draft *draft, const struct node *root, const GPtrArray *starters)
{
    const struct node *expect = node_get(root, "expect");
    g_autoptr(GPtrArray) apart = g_ptr_array_new();
    for (guint i = 0; i < starters->len; i++) {
        struct starter *starter = starters->pdata[i];
        int at = index_of(expect, starter->id, strcmp);
        if (at >= 0 && takes_lines(draft, expect, at)) {
            g_autofree char *indent = indent_of(draft, expect->items[at]->items[0]);
            starter_append_rules(end_of(draft, expect->keys[at]), indent, starter);
        } else if (starter->rules->len > 0) {
            g_ptr_array_add(apart, starter);
        }
    }
    g_autofree char *indent = NULL;
    GString *out = apart->len ? section(draft, root, "expect", &indent) : NULL;
    for (guint i = 0; i < apart->len; i++) {
        const struct starter *starter = apart->pdata[i];
        g_autofree char *key = free_key(expect, starter->id);
        starter_append(g_string_append(out, expect || i > 0 ? "\n" : ""), indent, key, starter);
    }
}

static void append_added(GString *out, GString *added, bool has_returns)
{
    if (!added)
        return;
    if (added->len > 0 && out->len > 0 && out->str[out->len - 1] != '\n')
        g_string_prepend_c(added, '\n');
    if (has_returns)
        g_string_replace(added, "\n", "\r\n", 0);
    g_string_append(out, added->str);
    g_string_free(added, TRUE);
}

char *amend_text(const char *text, const struct node *root, const GPtrArray *starters,
                 const struct starter_command *command)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    guint count = g_strv_length(lines);
    g_autofree GString **added = g_new0(GString *, count + 1);
    struct draft draft = {lines, count, added, g_string_new(NULL)};
    if (command) {
        g_autofree char *indent = NULL;
        GString *out = section(&draft, root, "probes", &indent);
        starter_append_command(out, indent, command);
    }
    add_rules(&draft, root, starters);
    bool has_returns = strstr(text, "\r\n") != NULL;
    GString *out = g_string_new(NULL);
    for (guint number = 1; number <= count; number++) {
        g_string_append(g_string_append(out, lines[number - 1]), number < count ? "\n" : "");
        append_added(out, added[number], has_returns);
    }
    append_added(out, draft.ending, has_returns);
    return g_string_free(out, FALSE);
}
