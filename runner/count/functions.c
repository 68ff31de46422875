#include "count/functions.h"

#include "base/tables.h"
#include "report/figure.h"
#include "report/nearest.h"

#include <fnmatch.h>
#include <string.h>

enum { SITES_OF_A_FUNCTION = 8 };

struct function {
    const struct source_line *frame;
    const char *name;
    GPtrArray *sites;
};

static void function_free(void *function)
{
    g_ptr_array_unref(((struct function *)function)->sites);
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

/* Only by a glob with a dot, or `test_*` would match test_x.<locals>.helper too. */
static bool matches_with_class(const struct source_line *frame, char *const *globs)
{
    for (; frame->qualified && *globs; globs++)
        if (strchr(*globs, '.') && !fnmatch(*globs, frame->qualified, 0))
            return true;
    return false;
}

static const char *qualified_name(const struct source_line *frame)
{
    return frame->qualified ? frame->qualified : frame->function;
}

struct finder {
    char *const *globs;
    GPtrArray *functions;
    GHashTable *by_frame, *by_name;
};

/* NULL for a frame that no glob matches. */
static struct function *function_of(struct finder *finder, const struct source_line *frame)
{
    void *function = NULL;
    if (!frame->function || g_hash_table_lookup_extended(finder->by_frame, frame, NULL, &function))
        return function;
    bool matches_alone = matches(frame->function, finder->globs);
    if (matches_alone || matches_with_class(frame, finder->globs)) {
        g_autofree char *key = g_strjoin("\n", qualified_name(frame), frame->file, NULL);
        function = g_hash_table_lookup(finder->by_name, key);
        if (!function) {
            struct function found = {frame, matches_alone ? frame->function : frame->qualified,
                                     g_ptr_array_new()};
            g_ptr_array_add(finder->functions, function = g_memdup2(&found, sizeof found));
            g_hash_table_insert(finder->by_name, g_steal_pointer(&key), function);
        }
    }
    g_hash_table_insert(finder->by_frame, (void *)frame, function);
    return function;
}

static GPtrArray *functions_of(const GPtrArray *sites, char *const *globs)
{
    g_autoptr(GHashTable) by_frame = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct finder finder = {globs, g_ptr_array_new_with_free_func(function_free), by_frame,
                            by_name};
    for (guint i = 0; i < sites->len; i++) {
        struct site *site = sites->pdata[i];
        for (const struct stack_node *node = stack_own(site->stack); node; node = node->caller) {
            const struct function *function = function_of(&finder, node->frame);
            GPtrArray *its = function ? function->sites : NULL;
            if (its &&
                (its->len == 0 || its->pdata[its->len - 1] != site)) /* once, if it recurses */
                g_ptr_array_add(its, site);
        }
    }
    return finder.functions;
}

static char *name_with_file(const struct function *function)
{
    const struct source_line *frame = function->frame;
    return frame->file ? g_strjoin(":", frame_short_file(frame), function->name, NULL)
                       : g_strdup(function->name);
}

/* Namesakes in one file are told apart by their classes. Returns how often each name is left. */
static GHashTable *qualify_namesakes(const GPtrArray *functions)
{
    g_autoptr(GHashTable) in_one_file = uses_new();
    GHashTable *names = uses_new();
    for (guint i = 0; i < functions->len; i++) {
        g_autofree char *name = name_with_file(functions->pdata[i]);
        uses_add(in_one_file, name);
    }
    for (guint i = 0; i < functions->len; i++) {
        struct function *function = functions->pdata[i];
        g_autofree char *name = name_with_file(function);
        uses_add(names, function->name);
        if (uses_of(in_one_file, name) > 1 && function->name != qualified_name(function->frame))
            uses_add(names, function->name = qualified_name(function->frame));
    }
    return names;
}

/* And the others by their files. */
static char *name_of(const struct function *function, GHashTable *namesakes, GHashTable *taken)
{
    g_autofree char *name = uses_of(namesakes, function->name) > 1 ? name_with_file(function)
                                                                   : g_strdup(function->name);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    unsigned nth = uses_add(taken, valid);
    return nth > 1 ? g_strdup_printf("%s (%u)", valid, nth) : g_steal_pointer(&valid);
}

void functions_into_report(const GPtrArray *sites, const struct resolver *resolver,
                           char *const *globs, struct result *whole, struct report *report)
{
    g_autoptr(GPtrArray) functions = functions_of(sites, globs);
    g_autoptr(GHashTable) namesakes = qualify_namesakes(functions);
    g_autoptr(GHashTable) taken = uses_new();
    for (guint i = 0; i < MIN(functions->len, MOST_FUNCTIONS); i++) {
        const struct function *function = functions->pdata[i];
        g_autofree char *name = name_of(function, namesakes, taken);
        g_autofree char *id = g_strjoin("/", whole->id, name, NULL);
        struct result *result = report_add_result(report, id, name, NO_CPU);
        result->command = command_facts_new();
        result->command->part_of = g_strdup(whole->id);
        result->sites = sites_merge(
            function->sites, (struct site_limits){.abridged = SITES_OF_A_FUNCTION}, 1, resolver);
        sites_into_counts(result, !whole->syscalls);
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
