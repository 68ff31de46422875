#include "compile/runtime.h"

#include "base/intern.h"
#include "base/yaml.h"
#include "compile/compiler.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TEMPLATE_KEYS "define", "files", "build", "load", "explain"
#define ADVICE "a compile program does this now (see porting.md)"

static bool read_regex(const struct node *map, const char *key, GRegex **regex, GError **error)
{
    g_autofree char *pattern = NULL;
    if (!node_get_text(map, key, &pattern, error))
        return false;
    if (!pattern)
        return true;
    g_autoptr(GError) problem = NULL;
    *regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, &problem);
    return *regex || node_fail(node_get(map, key), error, "%s", problem->message);
}

static bool read_number(const struct node *map, const char *key, unsigned *number, GError **error)
{
    const struct node *node = node_get(map, key);
    guint64 value = 0;
    if (node &&
        (!node->text || !g_ascii_string_to_unsigned(node->text, 10, 0, G_MAXINT, &value, NULL)))
        return node_fail(node, error, "%s must be a whole number", key);
    *number = (unsigned)value;
    return true;
}

static bool read_definitions(const struct node *map, const char *key, struct definition **all,
                             GError **error)
{
    const struct node *node = node_get(map, key);
    if (!node_check_names(node, key, "name", error))
        return false;
    *all = g_new0(struct definition, (node ? node->count : 0) + 1);
    for (size_t i = 0; node && i < node->count; i++) {
        if (!node_check_kind(node->items[i], NODE_TEXT, node->keys[i]->text, error))
            return false;
        const char *text = node->items[i]->text;
        (*all)[i] = (struct definition){intern(node->keys[i]->text), intern(text ? text : "")};
    }
    return true;
}

static bool require(const struct node *map, const char *const *keys, GError **error)
{
    for (; *keys; keys++)
        if (!node_get(map, *keys) ||
            node_get(map, *keys)->count + !!node_get(map, *keys)->text == 0)
            return node_fail(map, error, "the key '%s' is missing or empty", *keys);
    return true;
}

static void tool_run_free(void *data)
{
    struct tool_run *tool = data;
    g_strfreev(tool->run);
    g_free(tool->in);
    g_clear_pointer(&tool->match, g_regex_unref);
    g_free(tool);
}

static bool read_tool_runs(const struct node *map, const char *key, GPtrArray *tools,
                           GError **error)
{
    const struct node *list = node_get(map, key);
    if (!node_check_kind(list, NODE_LIST, key, error))
        return false;
    for (size_t i = 0; list && i < list->count; i++) {
        const struct node *item = list->items[i];
        struct tool_run *tool = g_new0(struct tool_run, 1);
        g_ptr_array_add(tools, tool);
        if (!node_check_keys(item, key, KEYS("run", "in", "match"), error) ||
            !require(item, KEYS("run"), error) || !node_get_texts(item, "run", &tool->run, error) ||
            !node_get_text(item, "in", &tool->in, error) ||
            !read_regex(item, "match", &tool->match, error))
            return false;
    }
    return true;
}

static bool read_flag(const struct node *map, const char *key, bool *flag, GError **error)
{
    const struct node *node = node_get(map, key);
    *flag = node && g_strcmp0(node->text, "true") == 0;
    return !node || *flag || g_strcmp0(node->text, "false") == 0 ||
           node_fail(node, error, "%s must be true or false", key);
}

/* `why` follows the name of the first key that is there. */
static bool forbid(const struct node *map, const char *const *keys, const char *why, GError **error)
{
    for (; *keys; keys++)
        if (node_get(map, *keys))
            return node_fail(node_get(map, *keys), error, "'%s' %s", *keys, why);
    return true;
}

static bool forbid_former_filters(const struct node *node, GError **error)
{
    if (node->text &&
        g_regex_match_simple("\\$\\{\\w+\\|(bare|indent|paths|regex)}", node->text, G_REGEX_RAW, 0))
        return node_fail(node, error,
                         "the filters bare, indent, paths and regex are gone; " ADVICE);
    for (size_t i = 0; i < node->count; i++)
        if (!forbid_former_filters(node->items[i], error))
            return false;
    return true;
}

static bool forbid_former_keys(const struct node *root, GError **error)
{
    return forbid(root, KEYS("runtime_code"),
                  "is no longer read; write its patterns as rules in owners.yml beside this file, "
                  "as in 'owners: {\"gc_*\": collector}' (see porting.md)",
                  error) &&
           forbid(root,
                  KEYS("inert", "forms", "setup_forms", "before_forms", "errors", "imports",
                       "rebuild_if", "rebuild_on", "users", "project"),
                  "is no longer read; " ADVICE, error) &&
           forbid_former_filters(root, error);
}

static bool choose_compiler(const struct node *root, const struct compiler **chosen, GError **error)
{
    if (node_get(root, "compile")) {
        *chosen = &program_compiler;
        return forbid(root, KEYS(TEMPLATE_KEYS, "dialect"),
                      "is for a runtime without a compile program", error) &&
               require(root, KEYS("compile"), error);
    }
    if (!forbid(root, KEYS("prepare"), "is for a compile program; other tools go in 'build'",
                error))
        return false;
    const struct node *dialect = node_get(root, "dialect");
    if (!dialect) {
        *chosen = &template_compiler;
        return require(root, KEYS("files", "load"), error);
    }
    *chosen = g_strcmp0(dialect->text, "c") == 0      ? &c_compiler
              : g_strcmp0(dialect->text, "cpp") == 0  ? &cpp_compiler
              : g_strcmp0(dialect->text, "rust") == 0 ? &rust_compiler
                                                      : NULL;
    return (*chosen || node_fail(dialect, error, "dialect must be c, cpp or rust")) &&
           forbid(root, KEYS(TEMPLATE_KEYS), "is for a runtime without a dialect", error);
}

static bool read_runtime(const struct node *root, struct runtime *runtime, GError **error)
{
    return forbid_former_keys(root, error) &&
           node_check_keys(root, "a runtime",
                           KEYS("title", "install", "find", "ask", "version", "executable", "needs",
                                "fixed_env", "tool_env", "separate_setups", "prepare", "compile",
                                "dialect", TEMPLATE_KEYS, "start", "env", "count_options",
                                "count_env", "sockets", "warmup_batches", "warmup_calls"),
                           error) &&
           require(root, KEYS("title", "install", "find", "version"), error) &&
           choose_compiler(root, &runtime->compiler, error) &&
           node_get_text(root, "title", &runtime->title, error) &&
           node_get_text(root, "install", &runtime->install, error) &&
           node_get_texts(root, "find", &runtime->find, error) &&
           read_tool_runs(root, "ask", runtime->ask, error) &&
           node_get_text(root, "version", &runtime->version, error) &&
           node_get_text(root, "executable", &runtime->executable, error) &&
           node_get_texts(root, "needs", &runtime->needs, error) &&
           node_get_variables(root, "tool_env", &runtime->tool_env, error) &&
           node_get_variables(root, "fixed_env", &runtime->fixed_env, error) &&
           read_flag(root, "separate_setups", &runtime->separate_setups, error) &&
           read_tool_runs(root, "prepare", runtime->prepare, error) &&
           node_get_texts(root, "compile", &runtime->compile, error) &&
           read_definitions(root, "define", &runtime->define, error) &&
           read_definitions(root, "files", &runtime->files, error) &&
           read_tool_runs(root, "build", runtime->build, error) &&
           node_get_texts(root, "load", &runtime->load, error) &&
           node_get_text(root, "explain", &runtime->explain, error) &&
           node_get_texts(root, "start", &runtime->start, error) &&
           node_get_variables(root, "env", &runtime->env, error) &&
           node_get_texts(root, "count_options", &runtime->count_options, error) &&
           node_get_variables(root, "count_env", &runtime->count_env, error) &&
           read_flag(root, "sockets", &runtime->has_sockets, error) &&
           runtime_code_read(runtime->folder, &runtime->code, error) &&
           read_number(root, "warmup_batches", &runtime->warmup_batches, error) &&
           read_number(root, "warmup_calls", &runtime->warmup_calls, error);
}

struct runtime *runtime_read(const char *folder, GError **error)
{
    struct runtime *runtime = g_new0(struct runtime, 1);
    runtime->folder = g_strdup(folder);
    runtime->ask = g_ptr_array_new_with_free_func(tool_run_free);
    runtime->prepare = g_ptr_array_new_with_free_func(tool_run_free);
    runtime->build = g_ptr_array_new_with_free_func(tool_run_free);
    g_autofree char *path = g_build_filename(folder, "runtime.yml", NULL);
    struct document *document = document_read(path, error);
    if (!document || !read_runtime(document->root, runtime, error))
        g_clear_pointer(&runtime, runtime_free);
    document_free(document);
    return runtime;
}

void runtime_free(struct runtime *runtime)
{
    if (!runtime)
        return;
    void *blocks[] = {runtime->folder,     runtime->title,   runtime->install, runtime->version,
                      runtime->executable, runtime->explain, runtime->define,  runtime->files};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        g_free(blocks[i]);
    char **lists[] = {runtime->find,      runtime->needs,   runtime->tool_env,
                      runtime->fixed_env, runtime->compile, runtime->load,
                      runtime->start,     runtime->env,     runtime->count_options,
                      runtime->count_env};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_ptr_array_unref(runtime->ask);
    g_ptr_array_unref(runtime->prepare);
    g_ptr_array_unref(runtime->build);
    runtime_code_clear(&runtime->code);
    g_free(runtime);
}
