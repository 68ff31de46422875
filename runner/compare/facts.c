#include "compare/facts.h"

#include "report/json.h"

#include <stdlib.h>
#include <string.h>

/* Past this length of key, an object is one value: its key would be repeated for each member. */
enum { LONGEST_NESTED_KEY = 120 };

/* The same text however a number was spelt. */
static void append_value(GString *text, json_t *value, bool nested)
{
    if (json_is_string(value)) {
        g_string_append(text, json_string_value(value));
    } else if (json_is_number(value)) {
        g_string_append_printf(text, "%.15g", json_number_value(value));
    } else if (json_is_boolean(value)) {
        g_string_append(text, json_is_true(value) ? "true" : "false");
    } else if (json_is_null(value)) {
        g_string_append(text, "unknown");
    } else {
        g_string_append(text, nested ? "(" : "");
        const char *key = NULL, *separator = "";
        json_t *member = NULL;
        json_object_foreach (value, key, member) {
            g_string_append_printf(text, "%s%s: ", separator, key);
            append_value(text, member, true);
            separator = ", ";
        }
        for (size_t i = 0; i < json_array_size(value); i++) {
            g_string_append(text, i ? ", " : "");
            append_value(text, json_array_get(value, i), true);
        }
        g_string_append(text, nested ? ")" : "");
    }
}

static void value_clear(void *value)
{
    g_free(((struct fact_value *)value)->text);
}

static void fact_free(void *data)
{
    struct fact *fact = data;
    g_free(fact->key);
    g_array_unref(fact->values);
    g_free(fact);
}

struct collector {
    GHashTable *facts; /* by key */
    const char *section;
    unsigned report;
};

static void record(const struct collector *collector, const char *key, json_t *value)
{
    struct fact *fact = g_hash_table_lookup(collector->facts, key);
    if (!fact) {
        fact = g_new(struct fact, 1);
        *fact = (struct fact){collector->section, g_strdup(key),
                              g_array_new(FALSE, FALSE, sizeof(struct fact_value))};
        g_array_set_clear_func(fact->values, value_clear);
        g_hash_table_insert(collector->facts, fact->key, fact);
    } else if (g_array_index(fact->values, struct fact_value, fact->values->len - 1).report ==
               collector->report) {
        return; /* {"a.b": 1, "a": {"b": 2}} */
    }
    g_autoptr(GString) text = g_string_new(NULL);
    append_value(text, value, false);
    struct fact_value made = {collector->report, g_strdup(text->len ? text->str : "none")};
    g_array_append_val(fact->values, made);
}

/* In a list of variables, null is one that was set to a value that reports don't hold. */
static void collect(const struct collector *collector, const char *prefix, json_t *object)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (object, name, value) {
        g_autofree char *key = prefix ? g_strconcat(prefix, ".", name, NULL) : g_strdup(name);
        if (json_is_object(value) && strlen(key) <= LONGEST_NESTED_KEY) {
            collect(collector, key, value);
        } else if (!json_is_null(value)) {
            record(collector, key, value);
        } else if (g_strcmp0(prefix, "env") == 0) {
            json_t *set = json_string("(set)");
            record(collector, key, set);
            json_decref(set);
        }
    }
}

static bool differs(const struct fact *fact, unsigned count)
{
    const struct fact_value *values = (const void *)fact->values->data;
    if (fact->values->len < count)
        return true;
    for (guint i = 1; i < fact->values->len; i++)
        if (strcmp(values[i].text, values[0].text) != 0)
            return true;
    return false;
}

static int by_key(const void *a, const void *b)
{
    return strcmp((*(struct fact *const *)a)->key, (*(struct fact *const *)b)->key);
}

static json_t *section_of(const struct report *report, const char *section)
{
    if (strcmp(section, "settings") == 0)
        return settings_to_json(&report->settings);
    return json_incref(strcmp(section, "machine") == 0 ? report->machine : report->runtimes);
}

static void add_section(GPtrArray *facts, const char *section, const struct report *const *reports,
                        unsigned count)
{
    g_autoptr(GHashTable) all = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, fact_free);
    for (unsigned i = 0; i < count; i++) {
        json_t *object = section_of(reports[i], section);
        collect(&(struct collector){all, section, i}, NULL, object);
        json_decref(object);
    }
    guint first = facts->len;
    GHashTableIter iterator;
    void *fact = NULL;
    for (g_hash_table_iter_init(&iterator, all); g_hash_table_iter_next(&iterator, NULL, &fact);)
        if (differs(fact, count)) {
            g_ptr_array_add(facts, fact);
            g_hash_table_iter_steal(&iterator);
        }
    if (facts->len > first)
        qsort(facts->pdata + first, facts->len - first, sizeof(void *), by_key);
}

GPtrArray *facts_that_differ(const struct report *const *reports, unsigned count)
{
    GPtrArray *facts = g_ptr_array_new_with_free_func(fact_free);
    add_section(facts, "machine", reports, count);
    add_section(facts, "runtimes", reports, count);
    add_section(facts, "settings", reports, count);
    return facts;
}

/* Variables, boot options and settings such as --calls are listed only when they are set. */
static bool absence_is_known(const struct fact *fact, const struct report *report)
{
    if (strcmp(fact->section, "settings") == 0)
        return true;
    if (g_str_has_prefix(fact->key, "env."))
        return json_is_object(json_object_get(report->machine, "env"));
    return g_str_has_prefix(fact->key, "boot_options.") &&
           json_is_object(json_object_get(report->machine, "boot_options"));
}

char **fact_texts(const struct fact *fact, const struct report *const *reports, unsigned count)
{
    char **texts = g_new0(char *, count);
    for (guint i = 0; i < fact->values->len; i++) {
        const struct fact_value *value = &g_array_index(fact->values, struct fact_value, i);
        texts[value->report] = g_strdup(value->text);
    }
    for (unsigned i = 0; i < count; i++)
        if (!texts[i] && absence_is_known(fact, reports[i]))
            texts[i] = g_strdup("not set");
    return texts;
}
