#include "catalog/config.h"

#include "base/process.h"
#include "base/textfile.h"
#include "catalog/sweep.h"

#include <string.h>

typedef struct probe source_probe;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(source_probe, probe_free)

static void expectation_free(void *data)
{
    struct expectation *expectation = data;
    g_free(expectation->pattern);
    g_free(expectation->rule);
    g_free(expectation);
}

void config_free(struct config *config)
{
    if (!config)
        return;
    g_free(config->path);
    g_free(config->title);
    g_ptr_array_unref(config->probes);
    g_array_unref(config->probe_lines);
    g_ptr_array_unref(config->expectations);
    g_free(config);
}

static bool locate(const char *file, unsigned line, GError **error)
{
    g_prefix_error(error, "%s:%u: ", file, line);
    return false;
}

/* Source text, or a list of its lines. */
static bool read_source(const struct node *body, const char *key, char **source, GError **error)
{
    g_auto(GStrv) lines = NULL;
    if (!node_get_texts(body, key, &lines, error))
        return false;
    if (!lines)
        return true;
    *source = g_strchomp(g_strjoinv("\n", lines));
    const struct node *node = node_get(body, key);
    return probe_check_source(key, *source, error) || locate(node->file, node->line, error);
}

static bool read_call(struct probe *probe, const struct node *id, const struct node *body,
                      GError **error)
{
    static const char *const keys[] = {"call", "setup", "before", "param", "env", NULL};
    if (node_get(body, "run"))
        return node_fail(id, error, "%s has `run`, so its runtime must be command: %s/command",
                         id->text, probe->parts.topic);
    /* Unlike setup, a call is never a list: [1, 2] is more likely an unquoted expression. */
    if (!node_check_keys(body, id->text, keys, error) ||
        !node_check_kind(node_get(body, "call"), NODE_TEXT, "call", error) ||
        !read_source(body, "call", &probe->call, error) ||
        !read_source(body, "setup", &probe->setup, error) ||
        !read_source(body, "before", &probe->before, error))
        return false;
    return (probe->call && *probe->call) || node_fail(id, error, "%s has no call", id->text);
}

/* A word stays as it is written, also where YAML would read it as null. */
static bool read_words(const struct node *run, char ***words, GError **error)
{
    if (run->kind == NODE_TEXT && strpbrk(run->text, "|&;<>()$`*?~#=\n"))
        return node_fail(run, error,
                         "no shell reads `run`: write its words as a list, such as [node, app.js] "
                         "or [sh, -c, 'make | tail']");
    if (run->kind == NODE_TEXT)
        return g_shell_parse_argv(run->text, NULL, words, NULL) ||
               node_fail(run, error, "run is empty, or has a quote that is not closed");
    if (!node_check_kind(run, NODE_LIST, "run", error))
        return false;
    *words = g_new0(char *, run->count + 1);
    for (size_t i = 0; i < run->count; i++) {
        if (!run->items[i]->text)
            return node_fail(run->items[i], error,
                             "word %zu of run is a list or a map; put it in quotes", i + 1);
        (*words)[i] = g_strdup(run->items[i]->text);
    }
    return true;
}

static bool read_command(struct probe *probe, const struct node *id, const struct node *body,
                         GError **error)
{
    static const char *const keys[] = {"run", "env", "secrets", NULL};
    const struct node *run = node_get(body, "run");
    if (!node_check_keys(body, id->text, keys, error) ||
        (run && !read_words(run, &probe->run, error)))
        return false;
    if (!run || !probe->run[0] || !*probe->run[0])
        return node_fail(run ? run : id, error, "%s has no command, such as `run: [node, app.js]`",
                         id->text);
    probe->call = command_line(probe->run);
    return probe_check_source("run", probe->call, error) || locate(run->file, run->line, error);
}

/* As --param takes them, from that text, a list of such, or a map such as {n: [1, 64]}. */
static bool read_params(const struct node *body, char ***lists, GError **error)
{
    const struct node *param = node_get(body, "param");
    if (!param || param->kind != NODE_MAP)
        return node_get_texts(body, "param", lists, error);
    *lists = g_new0(char *, param->count + 1);
    for (size_t i = 0; i < param->count; i++) {
        const struct node *values = param->items[i];
        GString *list = g_string_new(param->keys[i]->text);
        bool is_list = values->kind == NODE_LIST;
        for (size_t k = 0; k < (is_list ? values->count : 1); k++) {
            const char *value = (is_list ? values->items[k] : values)->text;
            g_string_append_printf(list, "%c%s", k ? ',' : '=', value ? value : "[...]");
        }
        (*lists)[i] = g_string_free(list, FALSE);
    }
    return true;
}

static bool add_rows(struct config *config, const struct probe *probe, const struct node *id,
                     const struct node *body, GError **error)
{
    g_auto(GStrv) lists = NULL;
    if (!read_params(body, &lists, error))
        return false;
    guint first = config->probes->len;
    if (!sweep_expand(probe, lists, config->probes, error) ||
        !sweep_check_used(config->probes, first, error))
        return locate(id->file, (lists ? node_get(body, "param") : id)->line, error);
    while (config->probe_lines->len < config->probes->len)
        g_array_append_val(config->probe_lines, id->line);
    return true;
}

/* They join `env` as names without values, until the command is about to run. */
static bool read_secrets(struct probe *probe, const struct node *body, GError **error)
{
    g_auto(GStrv) names = NULL;
    if (!node_get_texts(body, "secrets", &names, error))
        return false;
    for (char **name = names; name && *name; name++) {
        if (!**name || strchr(*name, '='))
            return node_fail(node_get(body, "secrets"), error,
                             "secrets takes the names of variables, without their values");
        guint count = probe->env ? g_strv_length(probe->env) : 0;
        probe->env = g_renew(char *, probe->env, count + 2);
        probe->env[count] = g_strdup(*name);
        probe->env[count + 1] = NULL;
    }
    return true;
}

static bool read_probe(struct config *config, const struct node *id, const struct node *body,
                       GError **error)
{
    if (!probe_check_id(id->text, error))
        return locate(id->file, id->line, error);
    g_autoptr(source_probe) probe = probe_new(id->text, NULL);
    probe->users = true;
    bool is_command = g_str_equal(probe->parts.runtime, "command");
    if (body->kind == NODE_TEXT || (is_command && body->kind == NODE_LIST))
        return node_fail(id, error, "%s must be a map: write its text after '%s:' on a line below",
                         id->text, is_command ? "run" : "call");
    return (is_command ? read_command : read_call)(probe, id, body, error) &&
           node_get_variables(body, "env", &probe->env, error) &&
           read_secrets(probe, body, error) && add_rows(config, probe, id, body, error);
}

static bool read_probes(struct config *config, const struct node *probes, GError **error)
{
    if (!node_check_names(probes, "probes", "id", error))
        return false;
    if (probes && probes->count > MOST_USERS_PROBES)
        return node_fail(probes->keys[MOST_USERS_PROBES], error,
                         "the file has %zu probes, and the limit is 1,000", probes->count);
    for (size_t i = 0; probes && i < probes->count; i++)
        if (!read_probe(config, probes->keys[i], probes->items[i], error))
            return false;
    return true;
}

static bool read_rules(struct config *config, const struct node *pattern, const struct node *rules,
                       GError **error)
{
    if (strlen(pattern->text) > 2 * (size_t)MOST_ID_BYTES)
        return node_fail(pattern, error, "the pattern is longer than the limit of 256 bytes");
    bool is_list = rules->kind == NODE_LIST;
    if (rules->kind == NODE_NULL || (is_list && rules->count == 0))
        return node_fail(pattern, error, "%s has no rule", pattern->text);
    for (size_t i = 0; i < (is_list ? rules->count : 1); i++) {
        const struct node *rule = is_list ? rules->items[i] : rules;
        if (rule->kind != NODE_TEXT)
            return node_fail(rule, error, "a rule is FIELD OP VALUE, such as 'syscalls == 0'");
        if (config->expectations->len == MOST_RULES)
            return node_fail(rule, error, "the file has more rules than the limit of 10,000");
        struct expectation *expectation = g_new(struct expectation, 1);
        expectation->pattern = g_strdup(pattern->text);
        expectation->rule = g_strstrip(g_strdup(rule->text));
        /* An alias has the line of its anchor, which would point at another pattern. */
        expectation->line = MAX(rule->line, pattern->line);
        g_ptr_array_add(config->expectations, expectation);
    }
    return true;
}

static bool read_root(struct config *config, const struct node *root, GError **error)
{
    static const char *const keys[] = {"probes", "expect", "title", NULL};
    if (root->kind == NODE_NULL)
        return fail(error, EXIT_USAGE, "%s: the file is empty; it needs probes or expect",
                    root->file);
    const struct node *expect = node_get(root, "expect");
    if (!node_check_keys(root, "the file", keys, error) ||
        !node_get_text(root, "title", &config->title, error) ||
        !read_probes(config, node_get(root, "probes"), error) ||
        !node_check_names(expect, "expect", "pattern", error))
        return false;
    for (size_t i = 0; expect && i < expect->count; i++)
        if (!read_rules(config, expect->keys[i], expect->items[i], error))
            return false;
    return true;
}

struct config *config_from_document(const char *path, const struct document *document,
                                    GError **error)
{
    struct config *config = g_new0(struct config, 1);
    config->path = g_strdup(path);
    config->probes = g_ptr_array_new_with_free_func(probe_free);
    config->probe_lines = g_array_new(FALSE, FALSE, sizeof(unsigned));
    config->expectations = g_ptr_array_new_with_free_func(expectation_free);
    if (read_root(config, document->root, error))
        return config;
    config_free(config);
    return NULL;
}

struct config *config_load(const char *path, GError **error)
{
    struct document *document = document_read(path, error);
    struct config *config = document ? config_from_document(path, document, error) : NULL;
    document_free(document);
    return config;
}

/* `call` keeps the names. A probe that lacks a value fails alone, since it may not be selected. */
static void supply_secrets(struct probe *probe, char **given)
{
    g_auto(GStrv) env = process_environment(given);
    g_autoptr(GString) missing = g_string_new(NULL);
    GPtrArray *names = g_ptr_array_new();
    for (char **variable = probe->env; variable && *variable; variable++) {
        if (strchr(*variable, '='))
            continue;
        char *name = *variable;
        g_ptr_array_add(names, name);
        const char *value = g_environ_getenv(env, name);
        if (!value)
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", name);
        *variable = g_strconcat(name, "=", value, NULL);
        g_autofree char *place = g_strconcat("{{", name, "}}", NULL);
        for (char **word = probe->run; value && *word; word++) {
            g_auto(GStrv) around = g_strsplit(*word, place, -1);
            g_free(*word);
            *word = g_strjoinv(value, around);
        }
    }
    g_ptr_array_add(names, NULL);
    probe->secrets = (char **)g_ptr_array_free(names, FALSE);
    g_autofree char *reason = g_strdup_printf(
        "its `secrets` lack a value for %s: set each in the environment, or with --env NAME=VALUE",
        missing->str);
    if (missing->len)
        probe_give_up(probe, STATUS_FAILED, reason);
}

bool config_add_probes(const struct config *config, struct catalog *catalog, GError **error)
{
    for (guint i = 0; i < config->probes->len; i++) {
        const struct probe *probe = config->probes->pdata[i];
        struct probe *copy = probe_copy_source(probe, probe->id);
        supply_secrets(copy, catalog_env(catalog));
        if (!(probe->run ? catalog_add_ready : catalog_add_source)(catalog, copy, error))
            return locate(textfile_name(config->path),
                          g_array_index(config->probe_lines, unsigned, i), error);
    }
    return true;
}
