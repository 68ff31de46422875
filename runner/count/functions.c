#include "count/functions.h"

#include "base/tables.h"
#include "count/command_sites.h"
#include "report/figure.h"
#include "report/nearest.h"

#include <fnmatch.h>
#include <string.h>

enum { SITES_OF_A_FUNCTION = 8 };

struct function {
    struct source_line frame;
    GPtrArray *places;
};

static void function_free(void *function)
{
    g_ptr_array_unref(((struct function *)function)->places);
    g_free(function);
}

/* `test_*` is also meant for TestLogin.test_twice, tests::test_x and Login#test_twice(int). */
static bool matches(const char *name, char *const *globs)
{
    g_autofree char *bare = g_strdup(name);
    if (g_str_has_suffix(bare, ")") && strchr(bare, '('))
        *strchr(bare, '(') = '\0';
    const char *last = bare;
    for (const char *at = bare; *at; at++)
        last = strchr(".:#", *at) ? at + 1 : last;
    for (; *globs; globs++)
        if (!fnmatch(*globs, name, 0) || !fnmatch(*globs, bare, 0) || !fnmatch(*globs, last, 0))
            return true;
    return false;
}

static bool is_wanted(GHashTable *verdicts, const char *name, char *const *globs)
{
    void *verdict = NULL;
    if (name && !g_hash_table_lookup_extended(verdicts, name, NULL, &verdict)) {
        verdict = GINT_TO_POINTER(matches(name, globs));
        g_hash_table_insert(verdicts, (char *)name, verdict);
    }
    return verdict != NULL;
}

static GPtrArray *functions_of(const GPtrArray *places, const struct aftermath *aftermath,
                               char *const *globs)
{
    GPtrArray *functions = g_ptr_array_new_with_free_func(function_free);
    g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct source_line));
    for (guint i = 0; i < places->len; i++) {
        struct place *place = places->pdata[i];
        g_array_set_size(lines, 0);
        if (place->raw->stack)
            aftermath->describe(aftermath->data, place->raw->stack, lines);
        for (guint k = 0; k < lines->len; k++) {
            const struct source_line *frame = &g_array_index(lines, struct source_line, k);
            if (!is_wanted(verdicts, frame->function, globs))
                continue;
            g_autofree char *key = g_strjoin("\n", frame->function, frame->file, NULL);
            struct function *function = g_hash_table_lookup(index, key);
            if (!function) {
                function = g_new(struct function, 1);
                *function = (struct function){*frame, g_ptr_array_new()};
                g_ptr_array_add(functions, function);
                g_hash_table_insert(index, g_steal_pointer(&key), function);
            }
            GPtrArray *its = function->places;
            if (its->len == 0 || its->pdata[its->len - 1] != place) /* once, if it recurses */
                g_ptr_array_add(its, place);
        }
    }
    return functions;
}

/* Namesakes are told apart by their files. */
static char *name_of(const struct function *function, GHashTable *namesakes, GHashTable *taken)
{
    const struct source_line *frame = &function->frame;
    g_autofree char *name = uses_of(namesakes, frame->function) > 1 && frame->file
                                ? g_strjoin(":", frame_short_file(frame), frame->function, NULL)
                                : g_strdup(frame->function);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    unsigned nth = uses_add(taken, valid);
    return nth > 1 ? g_strdup_printf("%s (%u)", valid, nth) : g_steal_pointer(&valid);
}

void functions_into_report(const GPtrArray *places, const struct aftermath *aftermath,
                           char *const *globs, struct result *whole, struct report *report)
{
    g_autoptr(GPtrArray) functions = functions_of(places, aftermath, globs);
    g_autoptr(GHashTable) namesakes = uses_new();
    g_autoptr(GHashTable) taken = uses_new();
    for (guint i = 0; i < functions->len; i++)
        uses_add(namesakes, ((struct function *)functions->pdata[i])->frame.function);
    for (guint i = 0; i < MIN(functions->len, MOST_FUNCTIONS); i++) {
        const struct function *function = functions->pdata[i];
        g_autofree char *name = name_of(function, namesakes, taken);
        g_autofree char *id = g_strjoin("/", whole->id, name, NULL);
        struct result *result = report_add_result(report, id, name, NO_CPU);
        result->command = command_facts_new();
        result->command->part_of = g_strdup(whole->id);
        places_into_result(function->places, aftermath, 0, SITES_OF_A_FUNCTION, result);
        result_set_unknown(result, "time", WHY_FUNCTION, NULL);
    }
    g_autofree char *pattern = g_strjoinv(" or ", (char **)globs);
    g_autofree char *message =
        functions->len == 0
            ? g_strdup_printf("no function that matches %s was seen to make a system call", pattern)
            : g_strdup_printf("%s functions match %s, and only the first %s have a row",
                              figure_whole(functions->len).text, pattern,
                              figure_whole(MOST_FUNCTIONS).text);
    if (functions->len == 0 || functions->len > MOST_FUNCTIONS)
        warnings_add(whole->warnings, "per", message,
                     "--per takes a glob on functions' names, in quotes, such as 'test_*'");
}
