#include "compile/imports.h"

#include <string.h>

static bool matches(const GRegex *regex, const char *text)
{
    return regex && g_regex_match(regex, text, 0, NULL);
}

static GRegex *regex_from_template(const struct scope *scope, const char *template)
{
    g_autofree char *pattern = template ? template_expand(scope, template, NULL) : NULL;
    return pattern ? g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL) : NULL;
}

static bool is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* As in `name.member`, `name::member` or `name(`. One that is more than a word, such as `std::sort`
 * or `.to_json`, needs nothing after it. */
static bool mentions(const char *text, const char *name)
{
    size_t length = strlen(name);
    bool is_word = length == strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    for (const char *at = strstr(text, name); at; at = strstr(at + 1, name)) {
        const char *after = at + length;
        bool starts = at == text || *name == '.' || (!is_name_character(at[-1]) && at[-1] != '.');
        bool ends = is_word ? *after == '.' || *after == '(' || g_str_has_prefix(after, "::")
                            : !is_name_character(after[-1]) || !is_name_character(*after);
        if (starts && ends)
            return true;
    }
    return false;
}

static bool unit_mentions(const struct unit *unit, const char *name)
{
    bool found = mentions(unit->setup.text, name);
    for (guint i = 0; i < unit->loops->len && !found; i++) {
        const struct loop *loop = unit->loops->pdata[i];
        found = mentions(loop->call.text, name) ||
                (loop->before.text && mentions(loop->before.text, name));
    }
    return found;
}

static void add_imports(struct unit *unit, const struct imports *imports)
{
    GString *lines = g_string_new("");
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(imports->modules), (GCompareFunc)strcmp);
    for (GList *name = names; name; name = name->next) {
        if (!unit_mentions(unit, name->data))
            continue;
        struct scope *scope = scope_new(NULL);
        scope_set(scope, "name", name->data);
        scope_set(scope, "module", g_hash_table_lookup(imports->modules, name->data));
        g_autoptr(GRegex) taken = regex_from_template(scope, imports->unless);
        g_autofree char *line = template_expand(scope, imports->line, NULL);
        if (!matches(taken, unit->setup.text))
            g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "", line);
        scope_free(scope);
    }
    unit->imports = g_string_free(lines, FALSE);
}

/* Both halves keep the user's lines and columns, which a compiler's messages then have too. */
static void hoist_imports(struct unit *unit, const GRegex *hoist)
{
    char *setup = unit->setup.text;
    g_autofree char *original = g_strdup(setup);
    unit->hoisted = g_strcanon(g_strdup(setup), "\n", ' ');
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = hoist && g_regex_match(hoist, original, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        int start = 0;
        int end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        for (int i = start; i < end; i++) {
            setup[i] = unit->hoisted[i];
            unit->hoisted[i] = original[i];
        }
    }
    g_strchomp(unit->hoisted);
    g_strchomp(setup);
}

void unit_find_imports(struct unit *unit, const struct imports *imports)
{
    add_imports(unit, imports);
    hoist_imports(unit, imports->hoist);
}

static bool replace(char **text, const GRegex *regex, const char *replacement)
{
    char *replaced =
        regex ? g_regex_replace_literal(regex, *text, -1, 0, replacement, 0, NULL) : NULL;
    if (!replaced)
        return false;
    bool changed = !g_str_equal(replaced, *text);
    g_free(*text);
    *text = replaced;
    return changed;
}

bool units_silence_unused(const struct runtime *runtime, GPtrArray *units, const char *output)
{
    const struct imports *imports = &runtime->imports;
    /* With several units, one's unused import may be one that another needs. */
    if (!imports->unused || units->len != 1)
        return false;
    struct unit *unit = units->pdata[0];
    bool changed = false;
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = g_regex_match(imports->unused, output, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        g_autofree char *module = g_match_info_fetch(match, 1);
        struct scope *scope = scope_new(NULL);
        scope_set(scope, "module", module);
        g_autoptr(GRegex) find = regex_from_template(scope, imports->unused_find);
        g_autofree char *put = template_expand(scope, imports->unused_put, NULL);
        changed |= replace(&unit->hoisted, find, put);
        changed |= replace(&unit->imports, find, put);
        scope_free(scope);
    }
    return changed;
}

bool units_add_missing(const struct runtime *runtime, const GRegex *missing, GPtrArray *units,
                       const char *output)
{
    if (!missing || units->len != 1)
        return false;
    struct unit *unit = units->pdata[0];
    bool changed = false;
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = g_regex_match(missing, output, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        g_autofree char *module = g_match_info_fetch(match, 1);
        struct scope *scope = scope_new(NULL);
        scope_set(scope, "module", module);
        g_autofree char *line = template_expand(scope, runtime->imports.line, NULL);
        scope_free(scope);
        if (strstr(unit->imports, line))
            continue;
        /* On one line, so that a cached build's lines are known without these. */
        g_autofree char *earlier = unit->imports;
        unit->imports = g_strconcat(earlier, line, NULL);
        changed = true;
    }
    return changed;
}

bool units_add_fallback(const struct runtime *runtime, GPtrArray *units, const char *output)
{
    bool changed = false;
    for (guint i = 0; i < units->len && matches(runtime->imports.fallback, output); i++) {
        struct unit *unit = units->pdata[i];
        if (strstr(unit->imports, runtime->imports.fallback_put))
            continue;
        g_autofree char *former = unit->imports;
        unit->imports = g_strjoin("\n", former, runtime->imports.fallback_put, NULL);
        /* The same lack may have made a form look wrong. */
        for (guint k = 0; k < unit->loops->len; k++)
            piece_first_form(&((struct loop *)unit->loops->pdata[k])->call);
        changed = true;
    }
    return changed;
}
