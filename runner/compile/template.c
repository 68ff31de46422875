#include "compile/template.h"

#include "base/intern.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum { MOST_NESTING = 8 };

struct placeholder {
    const char *name, *filter; /* interned; the filter may be "" */
    size_t length;
};

struct output {
    GString *text;
    GArray *marks;
    unsigned nesting;
};

struct scope *scope_new(const struct scope *outer)
{
    struct scope *scope = g_new0(struct scope, 1);
    scope->outer = outer;
    scope->fence = outer ? outer->fence : NULL;
    scope->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    scope->templates = g_hash_table_new(g_str_hash, g_str_equal);
    scope->lists =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    scope->inner = g_ptr_array_new_with_free_func((GDestroyNotify)scope_free);
    if (!outer)
        scope->environment = g_get_environ();
    return scope;
}

struct scope *scope_add_inner(struct scope *outer)
{
    struct scope *scope = scope_new(outer);
    g_ptr_array_add(outer->inner, scope);
    return scope;
}

void scope_free(struct scope *scope)
{
    if (!scope)
        return;
    g_hash_table_unref(scope->values);
    g_hash_table_unref(scope->templates);
    g_hash_table_unref(scope->lists);
    g_ptr_array_unref(scope->inner);
    g_strfreev(scope->environment);
    g_free(scope);
}

void scope_set(struct scope *scope, const char *name, const char *value)
{
    g_hash_table_insert(scope->values, g_strdup(name), g_strdup(value));
}

void scope_set_number(struct scope *scope, const char *name, unsigned number)
{
    g_hash_table_insert(scope->values, g_strdup(name), g_strdup_printf("%u", number));
}

void scope_define(struct scope *scope, const char *name, const char *template)
{
    g_hash_table_insert(scope->templates, (char *)name, (char *)template);
}

void scope_define_all(struct scope *scope, const struct definition *all)
{
    for (; all && all->name; all++)
        scope_define(scope, all->name, all->text);
}

void scope_append(struct scope *scope, const char *list, const char *item)
{
    GPtrArray *items = g_hash_table_lookup(scope->lists, list);
    if (!items) {
        items = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(scope->lists, g_strdup(list), items);
    }
    if (item)
        g_ptr_array_add(items, g_strdup(item));
}

char **scope_environment(const struct scope *scope)
{
    while (!scope->environment)
        scope = scope->outer;
    return scope->environment;
}

void scope_set_variables(struct scope *scope, char *const *assignments)
{
    for (; assignments && *assignments; assignments++) {
        if (!scope->environment)
            scope->environment = g_strdupv(scope_environment(scope));
        g_auto(GStrv) parts = g_strsplit(*assignments, "=", 2);
        scope->environment =
            g_environ_setenv(scope->environment, parts[0], parts[1] ? parts[1] : "", TRUE);
    }
}

const char *scope_value(const struct scope *scope, const char *name)
{
    if (g_ascii_isupper(*name))
        return g_environ_getenv(scope_environment(scope), name);
    const char *value = NULL;
    for (; scope && !value; scope = scope->outer)
        value = g_hash_table_lookup(scope->values, name);
    return value;
}

static const char *template_named(const struct scope *scope, const char *name)
{
    const char *template = NULL;
    for (; scope && !template; scope = scope->outer)
        template = g_hash_table_lookup(scope->templates, name);
    return template;
}

static const GPtrArray *list_named(const struct scope *scope, const char *name)
{
    const GPtrArray *list = NULL;
    for (; scope && !list; scope = scope->outer)
        list = g_hash_table_lookup(scope->lists, name);
    return list;
}

static const char *intern_part(const char *text, size_t length)
{
    g_autofree char *copy = g_strndup(text, length);
    return intern(copy);
}

static bool parse_placeholder(const char *text, struct placeholder *found)
{
    if (*text != '$')
        return false;
    if (text[1] != '{') {
        size_t length = strspn(text + 1, NAME_CHARACTERS);
        *found = (struct placeholder){intern_part(text + 1, length), "", length + 1};
        return length > 0;
    }
    size_t name = strcspn(text, "|}");
    size_t end = strcspn(text, "}");
    *found = (struct placeholder){intern_part(text + 2, name - 2),
                                  name < end ? intern_part(text + name + 1, end - name - 1) : "",
                                  end + 1};
    return text[end] == '}';
}

static void append_as_json(GString *out, const char *value)
{
    for (; *value; value++)
        if (*value == '"' || *value == '\\' || (unsigned char)*value < ' ')
            g_string_append_printf(out, "\\u%04x", (unsigned)*value);
        else
            g_string_append_c(out, *value);
}

static bool append_file(GString *out, const struct scope *scope, const char *name)
{
    g_autofree char *path = g_build_filename(scope_value(scope, "folder"), name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return false;
    g_string_append(out, text);
    return true;
}

static void add_mark(struct output *out, const struct scope *scope, const char *name, size_t start)
{
    struct mark mark = {scope, name, start, out->text->len};
    if (out->marks)
        g_array_append_val(out->marks, mark);
}

static void expand(struct output *out, const struct scope *scope, const char *template);

static bool fill(struct output *out, const struct scope *scope, struct placeholder placeholder)
{
    if (g_str_equal(placeholder.filter, "file"))
        return append_file(out->text, scope, placeholder.name);
    size_t start = out->text->len;
    const char *value = scope_value(scope, placeholder.name);
    if (value || g_ascii_isupper(*placeholder.name)) {
        if (value && g_str_equal(placeholder.filter, "json"))
            append_as_json(out->text, value);
        else if (value)
            g_string_append(out->text, value);
        add_mark(out, scope, placeholder.name, start);
        return true;
    }
    const char *template = template_named(scope, placeholder.name);
    if (!template || out->nesting >= MOST_NESTING)
        return false;
    out->nesting++;
    if (!g_str_equal(placeholder.filter, "each"))
        expand(out, scope, template);
    else
        for (guint i = 0; i < scope->inner->len; i++, start = out->text->len) {
            expand(out, scope->inner->pdata[i], template);
            add_mark(out, scope->inner->pdata[i], NULL, start);
        }
    out->nesting--;
    return true;
}

static void expand(struct output *out, const struct scope *scope, const char *template)
{
    while (*template) {
        struct placeholder placeholder;
        if (parse_placeholder(template, &placeholder) && fill(out, scope, placeholder))
            template += placeholder.length;
        else
            g_string_append_c(out->text, *template ++);
    }
}

char *template_expand(const struct scope *scope, const char *template, GArray *marks)
{
    struct output out = {g_string_new(""), marks, 0};
    expand(&out, scope, template);
    return g_string_free(out.text, FALSE);
}

/* Quotes group words as in a shell, and nothing else in them has a meaning. */
static void add_words(GPtrArray *items, const char *text)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, NULL))
        words = g_strsplit_set(text, " \t\n", -1);
    for (char **word = words; *word; word++)
        if (**word)
            g_ptr_array_add(items, g_strdup(*word));
}

char **template_expand_list(const struct scope *scope, char *const *templates)
{
    GPtrArray *items = g_ptr_array_new();
    for (; templates && *templates; templates++) {
        struct placeholder whole;
        bool is_whole = parse_placeholder(*templates, &whole) && !(*templates)[whole.length];
        const GPtrArray *list = is_whole ? list_named(scope, whole.name) : NULL;
        g_autofree char *text = list ? NULL : template_expand(scope, *templates, NULL);
        for (guint i = 0; list && i < list->len; i++)
            g_ptr_array_add(items, g_strdup(list->pdata[i]));
        if (text && is_whole && g_str_equal(whole.filter, "words"))
            add_words(items, text);
        else if (text)
            g_ptr_array_add(items, g_steal_pointer(&text));
    }
    g_ptr_array_add(items, NULL);
    return (char **)g_ptr_array_free(items, FALSE);
}
