#include "report/json_values.h"

#include <math.h>

#define LARGEST_EXACT_INTEGER 0x1p53

void put_member(json_t *object, const char *key, json_t *value)
{
    g_autofree char *valid = g_utf8_make_valid(key, -1);
    json_object_set_new(object, valid, value);
}

json_t *text_json(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

double number_rounded(double value, int digits)
{
    if (!isfinite(value) || (value == floor(value) && fabs(value) < pow(10, digits)))
        return value;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(text, sizeof text, "%.*g", digits, value);
    return strtod(text, NULL);
}

json_t *number_json(double value, int digits)
{
    if (!isfinite(value))
        return json_null();
    double rounded = number_rounded(value, digits);
    if (rounded == floor(rounded) && fabs(rounded) < LARGEST_EXACT_INTEGER)
        return json_integer((json_int_t)rounded);
    return json_real(rounded);
}

json_t *cpu_json(int cpu)
{
    return cpu == NO_CPU ? json_null() : json_integer(cpu);
}

json_t *list_json(const GPtrArray *items, json_t *(*item_json)(const void *item))
{
    if (!items)
        return json_null();
    json_t *list = json_array();
    for (guint i = 0; i < items->len; i++)
        json_array_append_new(list, item_json(items->pdata[i]));
    return list;
}

static json_t *item_text_json(const void *text)
{
    return text_json(text);
}

json_t *texts_json(const GPtrArray *texts)
{
    return list_json(texts, item_text_json);
}

json_t *tally_json(const struct tally *tally)
{
    if (!tally)
        return json_null();
    json_t *object = json_object();
    for (size_t i = 0; i < tally->count; i++)
        put_member(object, tally->entries[i].name,
                   number_json(tally->entries[i].amount, COUNT_DIGITS));
    return object;
}

void put_known(json_t *object, const char *key, double value, int digits)
{
    if (!isnan(value))
        put_member(object, key, number_json(value, digits));
}
