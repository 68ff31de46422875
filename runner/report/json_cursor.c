#include "report/json_cursor.h"

#include <math.h>
#include <string.h>

/* More than any time or count, and small enough that sums and products of figures stay finite. */
#define LARGEST_FIGURE 1e18

struct cursor cursor_member(const struct cursor *object, const char *key)
{
    return (struct cursor){json_object_get(object->value, key), object, key, 0, object->fault};
}

struct cursor cursor_item(const struct cursor *list, size_t index)
{
    return (struct cursor){json_array_get(list->value, index), list, NULL, index, list->fault};
}

void cursor_fail(const struct cursor *at, const char *format, ...)
{
    if (*at->fault)
        return;
    g_autoptr(GString) place = g_string_new(NULL);
    for (const struct cursor *step = at; step->parent; step = step->parent) {
        g_autofree char *name =
            step->key ? g_strdup_printf("%s%.80s", step->parent->parent ? "." : "", step->key)
                      : g_strdup_printf("[%zu]", step->index);
        g_string_prepend(place, name);
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fail(at->fault, EXIT_USAGE, "%s %s", place->str, problem);
}

static json_type type_of(const json_t *value)
{
    if (!value)
        return JSON_NULL;
    return json_is_number(value)    ? JSON_REAL
           : json_is_boolean(value) ? JSON_TRUE
                                    : json_typeof(value);
}

bool cursor_has(const struct cursor *at, json_type type, bool required)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array",     [JSON_STRING] = "a string",
        [JSON_REAL] = "a number",    [JSON_TRUE] = "true or false", [JSON_NULL] = "null",
    };
    json_type found = type_of(at->value);
    if (!at->value && required)
        cursor_fail(at, "is missing");
    else if (found != type && (found != JSON_NULL || required))
        cursor_fail(at, "must be %s, not %s", names[type], names[found]);
    return found == type && !*at->fault;
}

double cursor_number(const struct cursor *at, bool required)
{
    if (!cursor_has(at, JSON_REAL, required))
        return NAN;
    double number = json_number_value(at->value);
    if (number < 0)
        cursor_fail(at, "is negative: %g", number);
    else if (number > LARGEST_FIGURE)
        cursor_fail(at, "is too large: %g", number);
    return *at->fault ? NAN : fabs(number);
}

int cursor_whole(const struct cursor *at, bool required)
{
    double number = cursor_number(at, required);
    if (isnan(number))
        return -1;
    if (number == floor(number) && number <= INT_MAX)
        return (int)number;
    cursor_fail(at, "must be a whole number up to %d, not %.15g", INT_MAX, number);
    return -1;
}

const char *cursor_text(const struct cursor *at, bool required)
{
    return cursor_has(at, JSON_STRING, required) ? json_string_value(at->value) : NULL;
}

const char *cursor_text_or_empty(const struct cursor *at, bool required)
{
    const char *text = cursor_text(at, required);
    return text ? text : "";
}

size_t cursor_length(const struct cursor *list, bool required)
{
    return cursor_has(list, JSON_ARRAY, required) ? json_array_size(list->value) : 0;
}

void cursor_texts(const struct cursor *at, GPtrArray *texts)
{
    for (size_t i = 0; i < cursor_length(at, OPTIONAL); i++)
        g_ptr_array_add(texts, g_strdup(cursor_text_or_empty(ITEM(at, i), REQUIRED)));
}

void cursor_tally(const struct cursor *at, bool required, const char *prefix, struct tally *tally)
{
    const char *key = NULL;
    json_t *value = NULL;
    if (!cursor_has(at, JSON_OBJECT, required))
        return;
    json_object_foreach (at->value, key, value) {
        g_autofree char *name = prefix ? g_strdup_printf("%s %s", prefix, key) : g_strdup(key);
        tally_append(tally, name, cursor_number(MEMBER(at, key), REQUIRED));
    }
}
