#include "compile/runtime.h"

#include "base/yaml.h"

#include <string.h>

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define RECIPE_KEYS                                                                                \
    "define", "files", "prepare", "build", "start", "env", "count_options", "count_env", "load",   \
        "rebuild_if", "rebuild_on"

static void free_regex(GRegex *regex)
{
    if (regex)
        g_regex_unref(regex);
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* Each reader replaces what an earlier recipe said, and keeps it when the key is absent. */
static bool read_regex(const struct node *map, const char *key, GRegex **regex, GError **error)
{
    g_autofree char *pattern = NULL;
    if (!node_get_text(map, key, &pattern, error))
        return false;
    if (!pattern)
        return true;
    g_autoptr(GError) problem = NULL;
    free_regex(*regex);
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

static bool read_table(const struct node *map, const char *key, GHashTable *table, GError **error)
{
    const struct node *node = node_get(map, key);
    if (!node_check_names(node, key, "name", error))
        return false;
    for (size_t i = 0; node && i < node->count; i++) {
        if (!node_check_kind(node->items[i], NODE_TEXT, node->keys[i]->text, error))
            return false;
        g_hash_table_insert(table, g_strdup(node->keys[i]->text), g_strdup(node->items[i]->text));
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
    free_regex(tool->match);
    g_strfreev(tool->collect);
    g_free(tool);
}

static bool read_tool_runs(const struct node *map, const char *key, GPtrArray *tools,
                           GError **error)
{
    const struct node *list = node_get(map, key);
    if (!node_check_kind(list, NODE_LIST, key, error))
        return false;
    if (list)
        g_ptr_array_set_size(tools, 0);
    for (size_t i = 0; list && i < list->count; i++) {
        const struct node *item = list->items[i];
        struct tool_run *tool = g_new0(struct tool_run, 1);
        g_ptr_array_add(tools, tool);
        if (!node_check_keys(item, key, KEYS("run", "in", "match", "collect"), error) ||
            !require(item, KEYS("run"), error) || !node_get_texts(item, "run", &tool->run, error) ||
            !node_get_text(item, "in", &tool->in, error) ||
            !read_regex(item, "match", &tool->match, error) ||
            !node_get_texts(item, "collect", &tool->collect, error))
            return false;
    }
    return true;
}

static bool read_compile(const struct node *root, GPtrArray *tools, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!node_get_texts(root, "compile", &words, error))
        return false;
    if (!words)
        return true;
    struct tool_run *tool = g_new0(struct tool_run, 1);
    guint count = g_strv_length(words);
    tool->run = g_renew(char *, g_steal_pointer(&words), count + 2);
    tool->run[count] = g_strdup("$request");
    tool->run[count + 1] = NULL;
    g_ptr_array_add(tools, tool);
    return true;
}

static void form_free(void *data)
{
    struct form *form = data;
    free_regex(form->unless);
    g_hash_table_unref(form->define);
    g_free(form);
}

static struct form *add_form(GPtrArray *forms)
{
    struct form *form = g_new0(struct form, 1);
    form->define = new_table();
    g_ptr_array_add(forms, form);
    return form;
}

static bool read_forms(const struct node *map, const char *key, GPtrArray *forms, GError **error)
{
    const struct node *list = node_get(map, key);
    if (!node_check_kind(list, NODE_LIST, key, error))
        return false;
    for (size_t i = 0; list && i < list->count; i++) {
        const struct node *item = list->items[i];
        struct form *form = add_form(forms);
        if (!node_check_keys(item, key, KEYS("unless", "define"), error) ||
            !read_regex(item, "unless", &form->unless, error) ||
            !read_table(item, "define", form->define, error))
            return false;
    }
    if (forms->len == 0)
        add_form(forms);
    return true;
}

/* In a list, a module goes by the last part of its path. */
static bool read_modules(const struct node *map, GHashTable *modules, GError **error)
{
    const struct node *node = node_get(map, "modules");
    if (node && node->kind == NODE_MAP)
        return read_table(map, "modules", modules, error);
    g_auto(GStrv) paths = NULL;
    if (!node_get_texts(map, "modules", &paths, error))
        return false;
    for (char **path = paths; path && *path; path++)
        g_hash_table_insert(modules, g_path_get_basename(*path), g_strdup(*path));
    return true;
}

static bool read_imports(const struct node *map, struct imports *imports, GError **error)
{
    const struct node *unused = node_get(map, "unused");
    const struct node *fallback = node_get(map, "fallback");
    bool adds =
        node_get(map, "modules") || node_get(map, "missing") || node_get(map, "missing_at_last");
    return node_check_keys(map, "imports",
                           KEYS("modules", "missing", "missing_at_last", "line", "unless", "hoist",
                                "unused", "fallback"),
                           error) &&
           (!adds || require(map, KEYS("line"), error)) &&
           read_regex(map, "missing", &imports->missing, error) &&
           read_regex(map, "missing_at_last", &imports->missing_at_last, error) &&
           read_modules(map, imports->modules, error) &&
           node_get_text(map, "line", &imports->line, error) &&
           node_get_text(map, "unless", &imports->unless, error) &&
           read_regex(map, "hoist", &imports->hoist, error) &&
           node_check_keys(unused, "unused", KEYS("error", "find", "put"), error) &&
           (!unused || require(unused, KEYS("error", "find", "put"), error)) &&
           read_regex(unused, "error", &imports->unused, error) &&
           node_get_text(unused, "find", &imports->unused_find, error) &&
           node_get_text(unused, "put", &imports->unused_put, error) &&
           node_check_keys(fallback, "fallback", KEYS("error", "put"), error) &&
           (!fallback || require(fallback, KEYS("error", "put"), error)) &&
           read_regex(fallback, "error", &imports->fallback, error) &&
           node_get_text(fallback, "put", &imports->fallback_put, error);
}

static bool read_errors(const struct node *map, struct error_patterns *errors, GError **error)
{
    return node_check_keys(map, "errors",
                           KEYS("start", "noise", "context", "wrong_form", "no_value"), error) &&
           read_regex(map, "start", &errors->start, error) &&
           read_regex(map, "noise", &errors->noise, error) &&
           read_regex(map, "context", &errors->context, error) &&
           read_regex(map, "wrong_form", &errors->wrong_form, error) &&
           read_regex(map, "no_value", &errors->no_value, error);
}

static bool read_recipe(const struct node *map, struct recipe *recipe, GError **error)
{
    return read_table(map, "define", recipe->define, error) &&
           read_table(map, "files", recipe->files, error) &&
           read_tool_runs(map, "prepare", recipe->prepare, error) &&
           read_tool_runs(map, "build", recipe->build, error) &&
           node_get_texts(map, "start", &recipe->start, error) &&
           node_get_variables(map, "env", &recipe->env, error) &&
           node_get_texts(map, "count_options", &recipe->count_options, error) &&
           node_get_variables(map, "count_env", &recipe->count_env, error) &&
           node_get_texts(map, "load", &recipe->load, error) &&
           node_get_text(map, "rebuild_if", &recipe->rebuild_if, error) &&
           read_regex(map, "rebuild_on", &recipe->rebuild_on, error) &&
           node_get_text(map, "marker", &recipe->marker, error);
}

static bool read_recipes(const struct node *root, struct recipe *recipes, GError **error)
{
    const struct node *layers[RECIPE_KINDS] = {root, node_get(root, "users"),
                                               node_get(root, "project")};
    if (!node_check_keys(layers[FOR_USERS], "users", KEYS(RECIPE_KEYS), error) ||
        !node_check_keys(layers[FOR_PROJECTS], "project", KEYS(RECIPE_KEYS, "marker"), error))
        return false;
    for (int kind = 0; kind < RECIPE_KINDS; kind++)
        for (int layer = 0; layer <= kind; layer++)
            if (!read_recipe(layers[layer], &recipes[kind], error))
                return false;
    return true;
}

static bool read_flag(const struct node *map, const char *key, bool *flag, GError **error)
{
    const struct node *node = node_get(map, key);
    *flag = node && g_strcmp0(node->text, "true") == 0;
    return !node || *flag || g_strcmp0(node->text, "false") == 0 ||
           node_fail(node, error, "%s must be true or false", key);
}

static bool read_dialect(const struct node *root, enum dialect *dialect, GError **error)
{
    const struct node *node = node_get(root, "dialect");
    if (!node)
        return true;
    *dialect = g_strcmp0(node->text, "c") == 0     ? DIALECT_C
               : g_strcmp0(node->text, "cpp") == 0 ? DIALECT_CPP
                                                   : DIALECT_NONE;
    return *dialect || node_fail(node, error, "dialect must be c or cpp");
}

static bool check_way_to_build(const struct node *root, GError **error)
{
    if (!node_get(root, "compile"))
        return require(root, KEYS("files", "load"), error);
    const char *const *key =
        KEYS("define", "files", "build", "load", "explain", "rebuild_if", "users", "dialect");
    for (; *key; key++)
        if (node_get(root, *key))
            return node_fail(node_get(root, *key), error,
                             "'%s' is for a runtime without a compile program", *key);
    return require(root, KEYS("compile"), error);
}

static bool read_runtime(const struct node *root, struct runtime *runtime, GError **error)
{
    if (node_get(root, "runtime_code"))
        return node_fail(node_get(root, "runtime_code"), error,
                         "the patterns of runtime_code are no longer read; write them as rules in "
                         "owners.yml beside this file, as in 'owners: {\"gc_*\": collector}' (see "
                         "porting.md)");
    return node_check_keys(root, "a runtime",
                           KEYS("title", "install", "find", "ask", "version", "executable", "needs",
                                "fixed_env", "tool_env", "explain", "inert", "forms", "setup_forms",
                                "imports", "before_forms", "dialect", "errors", "separate_setups",
                                "warmup_batches", "warmup_calls", "compile", "sockets", "users",
                                "project", RECIPE_KEYS),
                           error) &&
           require(root, KEYS("title", "install", "find", "version"), error) &&
           check_way_to_build(root, error) && read_compile(root, runtime->compile, error) &&
           node_get_text(root, "title", &runtime->title, error) &&
           node_get_text(root, "install", &runtime->install, error) &&
           node_get_texts(root, "find", &runtime->find, error) &&
           read_tool_runs(root, "ask", runtime->ask, error) &&
           node_get_text(root, "version", &runtime->version, error) &&
           node_get_text(root, "executable", &runtime->executable, error) &&
           node_get_texts(root, "needs", &runtime->needs, error) &&
           node_get_variables(root, "tool_env", &runtime->tool_env, error) &&
           node_get_variables(root, "fixed_env", &runtime->fixed_env, error) &&
           node_get_text(root, "explain", &runtime->explain, error) &&
           read_flag(root, "sockets", &runtime->has_sockets, error) &&
           read_flag(root, "separate_setups", &runtime->separate_setups, error) &&
           read_dialect(root, &runtime->dialect, error) &&
           read_regex(root, "inert", &runtime->inert, error) &&
           read_forms(root, "forms", runtime->forms, error) &&
           read_forms(root, "setup_forms", runtime->setup_forms, error) &&
           (!node_get(root, "before_forms") ||
            read_forms(root, "before_forms", runtime->before_forms, error)) &&
           read_imports(node_get(root, "imports"), &runtime->imports, error) &&
           read_errors(node_get(root, "errors"), &runtime->errors, error) &&
           runtime_code_read(runtime->folder, &runtime->code, error) &&
           read_number(root, "warmup_batches", &runtime->warmup_batches, error) &&
           read_number(root, "warmup_calls", &runtime->warmup_calls, error) &&
           read_recipes(root, runtime->recipes, error);
}

struct runtime *runtime_read(const char *folder, GError **error)
{
    struct runtime *runtime = g_new0(struct runtime, 1);
    runtime->folder = g_strdup(folder);
    runtime->ask = g_ptr_array_new_with_free_func(tool_run_free);
    runtime->compile = g_ptr_array_new_with_free_func(tool_run_free);
    runtime->forms = g_ptr_array_new_with_free_func(form_free);
    runtime->setup_forms = g_ptr_array_new_with_free_func(form_free);
    runtime->before_forms = g_ptr_array_new_with_free_func(form_free);
    runtime->imports.modules = new_table();
    for (int kind = 0; kind < RECIPE_KINDS; kind++)
        runtime->recipes[kind] = (struct recipe){
            .define = new_table(),
            .files = new_table(),
            .prepare = g_ptr_array_new_with_free_func(tool_run_free),
            .build = g_ptr_array_new_with_free_func(tool_run_free),
        };
    g_autofree char *path = g_build_filename(folder, "runtime.yml", NULL);
    struct document *document = document_read(path, error);
    if (!document || !read_runtime(document->root, runtime, error))
        g_clear_pointer(&runtime, runtime_free);
    document_free(document);
    return runtime;
}

static void clear_recipe(struct recipe *recipe)
{
    g_hash_table_unref(recipe->define);
    g_hash_table_unref(recipe->files);
    g_ptr_array_unref(recipe->prepare);
    g_ptr_array_unref(recipe->build);
    g_strfreev(recipe->start);
    g_strfreev(recipe->env);
    g_strfreev(recipe->count_options);
    g_strfreev(recipe->count_env);
    g_strfreev(recipe->load);
    g_free(recipe->rebuild_if);
    free_regex(recipe->rebuild_on);
    g_free(recipe->marker);
}

void runtime_free(struct runtime *runtime)
{
    if (!runtime)
        return;
    struct imports *imports = &runtime->imports;
    struct error_patterns *errors = &runtime->errors;
    char *texts[] = {runtime->folder,     runtime->title,       runtime->install,
                     runtime->version,    runtime->executable,  runtime->explain,
                     imports->line,       imports->unless,      imports->unused_find,
                     imports->unused_put, imports->fallback_put};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    GRegex *regexes[] = {runtime->inert,    imports->hoist,   imports->unused,
                         errors->start,     errors->noise,    errors->wrong_form,
                         errors->no_value,  imports->missing, imports->missing_at_last,
                         imports->fallback, errors->context};
    for (size_t i = 0; i < G_N_ELEMENTS(regexes); i++)
        free_regex(regexes[i]);
    for (int kind = 0; kind < RECIPE_KINDS; kind++)
        clear_recipe(&runtime->recipes[kind]);
    runtime_code_clear(&runtime->code);
    g_strfreev(runtime->find);
    g_strfreev(runtime->needs);
    g_ptr_array_unref(runtime->compile);
    g_strfreev(runtime->tool_env);
    g_strfreev(runtime->fixed_env);
    g_ptr_array_unref(runtime->ask);
    g_ptr_array_unref(runtime->forms);
    g_ptr_array_unref(runtime->setup_forms);
    g_ptr_array_unref(runtime->before_forms);
    g_hash_table_unref(imports->modules);
    g_free(runtime);
}

static void stored_probe_free(void *data)
{
    struct stored_probe *probe = data;
    g_free(probe->topic);
    g_free(probe->variant);
    g_free(probe->call);
    g_free(probe->setup);
    g_free(probe->answer);
    g_free(probe->since);
    g_free(probe);
}

static bool read_stored_probe(const char *name, const struct node *map, GPtrArray *probes,
                              GError **error)
{
    struct stored_probe *probe = g_new0(struct stored_probe, 1);
    g_ptr_array_add(probes, probe);
    size_t topic = strcspn(name, "/");
    probe->topic = g_strndup(name, topic);
    probe->variant = g_strdup(name[topic] ? name + topic + 1 : "");
    return node_check_keys(map, name, KEYS("call", "setup", "answer", "since"), error) &&
           require(map, KEYS("call"), error) && node_get_text(map, "call", &probe->call, error) &&
           node_get_text(map, "setup", &probe->setup, error) &&
           node_get_text(map, "answer", &probe->answer, error) &&
           node_get_text(map, "since", &probe->since, error);
}

GPtrArray *stored_probes_read(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(stored_probe_free);
    g_autofree char *path = g_build_filename(folder, "probes.yml", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&probes);
    struct document *document = document_read(path, error);
    const struct node *root = document ? document->root : NULL;
    bool read = root && node_check_names(root, "the probes", "probe", error);
    for (size_t i = 0; read && i < root->count; i++)
        read = read_stored_probe(root->keys[i]->text, root->items[i], probes, error);
    document_free(document);
    return read ? g_steal_pointer(&probes) : NULL;
}
