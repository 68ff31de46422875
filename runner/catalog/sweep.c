#include "catalog/sweep.h"

#include "base/intern.h"

#include <string.h>

enum { MOST_PARAMS = 8, MOST_NAME_BYTES = 32 };

static bool is_name(const char *name)
{
    return strlen(name) <= MOST_NAME_BYTES &&
           g_regex_match_simple("\\A[A-Za-z][A-Za-z0-9_]*\\z", name, 0, 0);
}

/* Appends a struct param for each value. */
static bool read_list(const char *list, GArray *values, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(list, "=", 2);
    if (g_strv_length(sides) < 2 || !*g_strstrip(sides[1]))
        return fail(error, EXIT_USAGE,
                    "a parameter is a name with a list of whole numbers, such as n=1,64,4096, not "
                    "'%.80s'",
                    list);
    const char *name = intern(g_strstrip(sides[0]));
    if (!is_name(name))
        return fail(error, EXIT_USAGE,
                    "'%.80s' can't name a parameter: use a letter, then letters, digits and _, %d "
                    "at most",
                    name, MOST_NAME_BYTES);
    g_auto(GStrv) words = g_strsplit(sides[1], ",", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (char **word = words; *word; word++) {
        guint64 value = 0;
        if (!g_ascii_string_to_unsigned(g_strstrip(*word), 10, 0, MOST_PARAM_VALUE, &value, NULL))
            return fail(error, EXIT_USAGE,
                        "the parameter %s takes a list of whole numbers from 0 to %d, and '%.80s' "
                        "is not one",
                        name, MOST_PARAM_VALUE, *word);
        if (!g_hash_table_add(seen, GUINT_TO_POINTER((guint)value)))
            return fail(error, EXIT_USAGE, "the parameter %s has %s twice", name, *word);
        g_array_append_vals(values, &(struct param){name, (unsigned)value}, 1);
    }
    return true;
}

static const char *name_of(const GArray *values)
{
    return g_array_index(values, struct param, 0).name;
}

static bool read_lists(char *const *lists, GPtrArray *axes, GError **error)
{
    for (; lists && *lists; lists++) {
        if (axes->len == MOST_PARAMS)
            return fail(error, EXIT_USAGE, "there are more parameters than the limit of %d",
                        MOST_PARAMS);
        GArray *values = g_array_new(FALSE, FALSE, sizeof(struct param));
        g_ptr_array_add(axes, values);
        if (!read_list(*lists, values, error))
            return false;
        for (guint i = 0; i + 1 < axes->len; i++)
            if (name_of(axes->pdata[i]) == name_of(values))
                return fail(error, EXIT_USAGE,
                            "the parameter %s is given twice; put its values in one list",
                            name_of(values));
    }
    return true;
}

static struct probe *probe_at(const struct probe *source, const GPtrArray *axes, guint row,
                              guint rows)
{
    g_autoptr(GString) id = g_string_new(source->id);
    GArray *params = axes->len ? g_array_new(FALSE, FALSE, sizeof(struct param)) : NULL;
    for (guint i = 0; i < axes->len; i++) {
        const GArray *values = axes->pdata[i];
        rows /= values->len;
        struct param param = g_array_index(values, struct param, row / rows % values->len);
        g_array_append_val(params, param);
        g_string_append_printf(id, "/%s=%u", param.name, param.value);
    }
    struct probe *probe = probe_copy_source(source, id->str);
    probe->params = params;
    return probe;
}

static void free_values(void *values)
{
    g_array_unref(values);
}

bool sweep_expand(const struct probe *source, char *const *lists, GPtrArray *probes, GError **error)
{
    g_autoptr(GPtrArray) axes = g_ptr_array_new_with_free_func(free_values);
    if (!read_lists(lists, axes, error))
        return false;
    double rows = 1;
    for (guint i = 0; i < axes->len; i++)
        rows *= ((const GArray *)axes->pdata[i])->len;
    if (probes->len + rows > MOST_USERS_PROBES)
        return fail(error, EXIT_USAGE,
                    "with a row for each value of the parameters there are %.0f rows or more, and "
                    "the limit is 1,000",
                    probes->len + rows);
    for (guint row = 0; row < rows; row++)
        g_ptr_array_add(probes, probe_at(source, axes, row, (guint)rows));
    return true;
}

static bool any_mentions(const GPtrArray *probes, guint first, const char *name)
{
    /* After a backslash, n is a line's end. */
    g_autofree char *pattern = g_strdup_printf("(?<!\\\\)\\b%s\\b", name);
    g_autoptr(GRegex) word = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (guint i = first; i < probes->len; i++) {
        const struct probe *probe = probes->pdata[i];
        const char *texts[] = {probe->setup, probe->before, probe->call};
        for (size_t k = 0; k < G_N_ELEMENTS(texts); k++)
            if (texts[k] && g_regex_match(word, texts[k], 0, NULL))
                return true;
    }
    return false;
}

bool sweep_check_used(const GPtrArray *probes, guint first, GError **error)
{
    const GArray *params =
        first < probes->len ? ((const struct probe *)probes->pdata[first])->params : NULL;
    for (guint i = 0; params && i < params->len; i++) {
        const char *name = g_array_index(params, struct param, i).name;
        if (!any_mentions(probes, first, name))
            return fail(error, EXIT_USAGE,
                        "the parameter %s is not used: no setup, before or call has that name",
                        name);
    }
    return true;
}
