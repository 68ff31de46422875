#include "base/intern.h"
#include "catalog/sweep.h"
#include "cli/command.h"
#include "cli/session.h"

#include <string.h>

static const char *runtime_spelled(const char *word)
{
    static const char *const spellings[][2] = {
        {"c++", "cpp"}, {"js", "node"}, {"py", "python"},
        {"rb", "ruby"}, {"rs", "rust"}, {"golang", "go"},
    };
    size_t length = strcspn(word, "@");
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (strlen(spellings[i][0]) == length && strncmp(word, spellings[i][0], length) == 0) {
            g_autofree char *with_tag = g_strconcat(spellings[i][1], word + length, NULL);
            return intern(with_tag);
        }
    return word;
}

static bool check_usage(const struct options *options, GError **error)
{
    guint words = g_strv_length(options->arguments);
    if (words < 2 || strchr(options->arguments[0], '/'))
        return fail(error, EXIT_USAGE,
                    "eval needs a runtime and a call, as in: callcost eval python 'os.getpid()'");
    if (words - 1 > MOST_USERS_PROBES)
        return fail(error, EXIT_USAGE, "there are %u calls, and the limit is 1,000", words - 1);
    for (guint number = 1; number < words; number++) {
        const char *call = options->arguments[number];
        g_autofree char *what = g_strdup_printf("call %u", number);
        if (!call[strspn(call, " \t\r\n")])
            return fail(error, EXIT_USAGE, "%s is empty", what);
        if (!probe_check_source(what, call, error))
            return false;
    }
    return true;
}

/* An option that is given several times adds lines. */
static bool join_source(const char *option, char **lines, char **source, GError **error)
{
    *source = *lines ? g_strjoinv("\n", lines) : NULL;
    return !*source || probe_check_source(option, *source, error);
}

static GPtrArray *read_calls(const struct options *options, const char *runtime, GError **error)
{
    g_autofree char *setup = NULL, *before = NULL;
    if (!join_source("--setup", options->setup, &setup, error) ||
        !join_source("--before", options->before, &before, error))
        return NULL;
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func(probe_free);
    for (guint number = 1; options->arguments[number]; number++) {
        g_autofree char *id = g_strdup_printf("eval/%s/%u", runtime, number);
        struct probe call = {
            .id = id, .call = options->arguments[number], .setup = setup, .before = before};
        if (!sweep_expand(&call, options->params, calls, error))
            return NULL;
    }
    return sweep_check_used(calls, 0, error) ? g_steal_pointer(&calls) : NULL;
}

static bool add_calls(struct catalog *catalog, GPtrArray *calls, GError **error)
{
    for (guint i = 0; i < calls->len; i++)
        if (!catalog_add_source(catalog, g_steal_pointer(&calls->pdata[i]), error))
            return false;
    return true;
}

/* The row that shows the floor of the call's loop, or NULL. */
static struct probe *empty_beside(struct catalog *catalog, const struct probe *call)
{
    g_autofree char *id = g_strconcat("empty/", call->parts.runtime, NULL);
    g_autofree char *untagged_id = g_strconcat("empty/", call->parts.language, NULL);
    struct probe *empty = catalog_find(catalog, id);
    empty = empty ? empty : catalog_find(catalog, untagged_id);
    if (empty)
        empty->is_floor = true;
    if (empty && call->before)
        probe_time_singly(empty);
    return empty;
}

/* A later call is held against the first call of its own toolchain, with the same parameters. */
static GPtrArray *select_calls(struct catalog *catalog, const char *runtime, GError **error)
{
    g_autofree char *calls = g_strdup_printf("eval/%s/*", runtime);
    GPtrArray *probes = catalog_select(catalog, (char *[]){calls, NULL}, error);
    for (guint i = 0, count = probes ? probes->len : 0; i < count; i++) {
        struct probe *probe = probes->pdata[i];
        g_autofree char *first =
            g_strdup_printf("eval/%s/1%s", probe->parts.runtime, id_params(probe->id));
        if (g_str_equal(probe->id, first)) {
            struct probe *empty = empty_beside(catalog, probe);
            if (empty)
                g_ptr_array_add(probes, empty);
        } else {
            g_free(probe->reference);
            probe->reference = g_steal_pointer(&first);
        }
    }
    if (probes)
        catalog_sort(catalog, probes);
    return probes;
}

static enum exit_status eval(const struct options *options, GError **error)
{
    if (!check_usage(options, error))
        return EXIT_USAGE;
    const char *runtime = runtime_spelled(options->arguments[0]);
    g_autoptr(GPtrArray) calls = read_calls(options, runtime, error);
    struct catalog *catalog = calls ? session_catalog(options, error) : NULL;
    g_autoptr(GPtrArray) probes = NULL;
    if (catalog && add_calls(catalog, calls, error))
        probes = select_calls(catalog, runtime, error);
    enum exit_status status = probes ? session_run(options, catalog, probes, error) : EXIT_USAGE;
    catalog_free(catalog);
    return status;
}

const struct command command_eval = {
    .name = "eval",
    .usage = "RUNTIME CALL... [--setup CODE]",
    .summary = "time your own calls and count their system calls",
    .details = "RUNTIME is a language, such as c, rust, python or node; a wrong name lists them\n"
               "all. A CALL is an expression or statements. Each later call is compared with the\n"
               "first. Put -- before a call that starts with a dash.\n",
    .examples = "  callcost eval python 'os.getcwd()' 'pathlib.Path.cwd()'\n"
                "  callcost eval rust 'std::thread::available_parallelism()' --explain\n"
                "  callcost eval c 'localtime(&t)' --setup 'time_t t;' --env TZ=UTC\n"
                "  callcost eval python 'x.sort()' --before 'x = list(range(n))' --param n=8,64\n",
    .groups = TAKES_SETUP | TAKES_MEASURE | TAKES_VERSUS | TAKES_EXPECT | TAKES_CATALOG |
              TAKES_LABEL | TAKES_TITLE | TAKES_OUTPUT,
    .run = eval,
};
