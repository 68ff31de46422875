#include "compile/guests.h"

#include "base/paths.h"
#include "base/suggest.h"
#include "compile/build.h"
#include "compile/stored_probes.h"
#include "compile/units.h"

#include <string.h>

/* Even a tight --timeout leaves a toolchain time to say its version. */
enum { LEAST_ASKING_SECONDS = 5 };

/* A folder under guests/. Its files are read when they are first needed. */
struct language {
    char *name, *folder;
    struct runtime *runtime;
    GPtrArray *stored;  /* struct stored_probe * */
    GPtrArray *choices; /* struct choice *; never empty once the options are read */
};

/* One toolchain of a language, under the name that ids have. */
struct choice {
    struct language *language;
    char *name;
    char *program; /* from --runtime, or NULL */
    struct toolchain *toolchain;
};

struct guests {
    struct builder builder;
    struct scope *scope;
    GPtrArray *languages; /* struct language *, by name */
    const char **names;
};

static void choice_free(void *data)
{
    struct choice *choice = data;
    g_free(choice->name);
    g_free(choice->program);
    toolchain_free(choice->toolchain);
    g_free(choice);
}

static void language_free(void *data)
{
    struct language *language = data;
    g_free(language->name);
    g_free(language->folder);
    g_ptr_array_unref(language->choices);
    runtime_free(language->runtime);
    if (language->stored)
        g_ptr_array_unref(language->stored);
    g_free(language);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct language *const *)a)->name, (*(struct language *const *)b)->name);
}

static bool find_languages(struct guests *guests, GError **error)
{
    g_autofree char *root = paths_own_file("guests");
    g_autoptr(GDir) folders = g_dir_open(root, 0, NULL);
    if (!folders)
        return fail(error, EXIT_FAULT, "can't read %s: callcost is not fully installed", root);
    for (const char *name = NULL; (name = g_dir_read_name(folders));) {
        g_autofree char *file = g_build_filename(root, name, "runtime.yml", NULL);
        if (!g_file_test(file, G_FILE_TEST_EXISTS))
            continue;
        struct language *language = g_new0(struct language, 1);
        *language = (struct language){.name = g_strdup(name),
                                      .folder = g_path_get_dirname(file),
                                      .choices = g_ptr_array_new_with_free_func(choice_free)};
        g_ptr_array_add(guests->languages, language);
    }
    g_ptr_array_sort(guests->languages, by_name);
    guests->names = g_new0(const char *, guests->languages->len + 1);
    for (guint i = 0; i < guests->languages->len; i++)
        guests->names[i] = ((struct language *)guests->languages->pdata[i])->name;
    return true;
}

static struct language *language_named(const struct guests *guests, const char *name)
{
    for (guint i = 0; guests->names[i]; i++)
        if (g_str_equal(guests->names[i], name))
            return guests->languages->pdata[i];
    return NULL;
}

static struct choice *choice_named(const struct language *language, const char *name)
{
    for (guint i = 0; i < language->choices->len; i++)
        if (g_str_equal(((struct choice *)language->choices->pdata[i])->name, name))
            return language->choices->pdata[i];
    return NULL;
}

static struct choice *add_choice(struct language *language, const char *name)
{
    struct choice *choice = g_new0(struct choice, 1);
    *choice = (struct choice){.language = language, .name = g_strdup(name)};
    g_ptr_array_add(language->choices, choice);
    return choice;
}

static bool read_runtime(struct language *language, GError **error)
{
    if (!language->runtime)
        language->runtime = runtime_read(language->folder, error);
    return language->runtime != NULL;
}

/* A shell leaves the ~ of NAME=~/path alone when NAME has an @ in it. */
static char *with_home_expanded(const char *path)
{
    return g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 1, NULL)
                                        : g_strdup(path);
}

static bool add_runtime_option(struct guests *guests, const char *option, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(option, "=", 2);
    if (!sides[0] || !*sides[0] || !sides[1] || !*sides[1])
        return fail(error, EXIT_USAGE, "--runtime takes NAME[@TAG]=PATH, not '%s'", option);
    g_autofree char *name = g_strndup(sides[0], strcspn(sides[0], "@"));
    const char *tag = strchr(sides[0], '@');
    struct language *language = language_named(guests, name);
    if (!language) {
        g_autofree char *all = g_strjoinv(", ", (char **)guests->names);
        g_autofree char *question = suggest_question(name, guests->names);
        return fail(error, EXIT_USAGE, "--runtime: unknown runtime '%s' (there are %s)%s", name,
                    all, question);
    }
    if (tag && !g_regex_match_simple("^@[\\w.+-]{1,40}\\z", tag, G_REGEX_RAW, 0))
        return fail(error, EXIT_USAGE,
                    "--runtime: a tag has 1 to 40 letters, digits, '.', '_', '+' or '-', not '%s'",
                    tag + 1);
    if (choice_named(language, sides[0]))
        return fail(error, EXIT_USAGE,
                    "--runtime names %s twice; to compare two, give each its own @TAG", sides[0]);
    if (!read_runtime(language, error))
        return false;
    g_autofree char *path = with_home_expanded(sides[1]);
    struct choice *choice = add_choice(language, sides[0]);
    choice->program = toolchain_resolve(language->runtime, guests->scope, path);
    return choice->program ||
           fail(error, EXIT_USAGE, "--runtime %s: %s is no program, and no folder with %s in it",
                sides[0], path, language->runtime->title);
}

static void guests_free(struct guests *guests)
{
    if (!guests)
        return;
    build_cache_free(guests->builder.cache);
    g_ptr_array_unref(guests->builder.programs);
    g_ptr_array_unref(guests->languages);
    scope_free(guests->scope);
    g_free((void *)guests->names);
    g_free(guests);
}

static struct guests *guests_open(const struct catalog_options *options, GError **error)
{
    struct guests *guests = g_new0(struct guests, 1);
    guests->builder = (struct builder){options, build_cache_new(options->notify),
                                       g_ptr_array_new_with_free_func(program_free)};
    guests->languages = g_ptr_array_new_with_free_func(language_free);
    guests->scope = scope_new(NULL);
    g_autofree char *project = g_get_current_dir();
    g_autofree char *include = paths_own_file("include");
    scope_set(guests->scope, "project", project);
    scope_set(guests->scope, "include", include);
    scope_set_variables(guests->scope, options->env);

    bool opened = find_languages(guests, error);
    for (char **option = options->runtimes; opened && option && *option; option++)
        opened = add_runtime_option(guests, *option, error);
    for (guint i = 0; i < guests->languages->len; i++) {
        struct language *language = guests->languages->pdata[i];
        if (language->choices->len == 0)
            add_choice(language, language->name);
    }
    if (!opened)
        g_clear_pointer(&guests, guests_free);
    return guests;
}

static const char *const *guests_languages(const struct guests *guests)
{
    return guests->names;
}

static char **guests_runtime_names(const struct guests *guests, const char *language)
{
    const struct language *found = language_named(guests, language);
    char **names = found ? g_new0(char *, found->choices->len + 1) : NULL;
    for (guint i = 0; found && i < found->choices->len; i++)
        names[i] = g_strdup(((struct choice *)found->choices->pdata[i])->name);
    return names;
}

static struct probe *builtin_probe(const struct stored_probe *stored, const struct choice *choice)
{
    g_autofree char *id = g_build_path("/", stored->topic, choice->name, stored->variant, NULL);
    struct probe *probe = probe_new(id, stored->call);
    probe->setup = g_strdup(stored->setup);
    probe->answer = g_strdup(stored->answer);
    return probe;
}

static bool guests_add_builtins(struct guests *guests, GPtrArray *probes, GError **error)
{
    for (guint i = 0; i < guests->languages->len; i++) {
        struct language *language = guests->languages->pdata[i];
        if (!language->stored && !(language->stored = stored_probes_read(language->folder, error)))
            return false;
        for (guint j = 0; j < language->choices->len; j++)
            for (guint k = 0; k < language->stored->len; k++)
                g_ptr_array_add(
                    probes, builtin_probe(language->stored->pdata[k], language->choices->pdata[j]));
    }
    return true;
}

static void tell_of_wrapper(const struct guests *guests, const struct choice *choice)
{
    if (!choice->program || !choice->toolchain || !toolchain_drops_wrapper(choice->toolchain))
        return;
    g_autofree char *text = g_strdup_printf(
        "--runtime %s: %s is only asked where %s is, and %s runs without it; to keep what it sets "
        "up, give its variables with --env, or start workers through a wrapper with --versus "
        "under:COMMAND",
        choice->name, choice->program, choice->language->runtime->title,
        scope_value(choice->toolchain->scope, "executable"));
    guests->builder.options->notify(text);
}

/* A toolchain that is simply not there is no fault; one that was named, or is described wrongly,
 * is. */
static bool find_toolchain(struct guests *guests, struct choice *choice, const GPtrArray *probes)
{
    g_autoptr(GError) error = NULL;
    double timeout = MAX(guests->builder.options->timeout, LEAST_ASKING_SECONDS);
    if (!choice->toolchain && read_runtime(choice->language, &error)) {
        choice->toolchain = toolchain_find(choice->language->runtime, guests->scope,
                                           choice->program, timeout, &error);
        tell_of_wrapper(guests, choice);
    }
    for (guint i = 0; error && i < probes->len; i++)
        if (choice->language->runtime && !choice->program)
            probe_lacks_runtime(probes->pdata[i], error->message);
        else
            probe_give_up(probes->pdata[i], STATUS_FAILED, error->message);
    return !error;
}

static gboolean is_same_call(const void *one, const void *other)
{
    const struct id_parts *a = &((const struct probe *)one)->parts;
    const struct id_parts *b = &((const struct probe *)other)->parts;
    return a->topic == b->topic && a->variant == b->variant;
}

/* All built-in probes are built at once, so that one build serves every later selection. */
static void prepare_builtins(struct guests *guests, const struct choice *choice,
                             const GPtrArray *selected, bool build)
{
    const struct language *language = choice->language;
    g_autoptr(GPtrArray) unselected = g_ptr_array_new_with_free_func(probe_free);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < language->stored->len; i++) {
        const struct stored_probe *stored = language->stored->pdata[i];
        struct probe *probe = builtin_probe(stored, choice);
        probe->env = g_strdupv(((const struct probe *)selected->pdata[0])->env);
        g_ptr_array_add(unselected, probe);
        guint index = 0;
        if (g_ptr_array_find_with_equal_func((GPtrArray *)selected, probe, is_same_call, &index))
            probe = selected->pdata[index];
        if (!stored->since || toolchain_is_at_least(choice->toolchain, stored->since)) {
            g_ptr_array_add(all, probe);
            continue;
        }
        g_autofree char *reason =
            g_strdup_printf("it needs %s %s or later", language->runtime->title, stored->since);
        probe_give_up(probe, STATUS_SKIPPED, reason);
    }
    if (build && all->len > 0)
        build_probes(&guests->builder, choice->toolchain, all);
}

/* Takes the first probe out of `rest`, with all that are like it. */
static GPtrArray *take_group(GPtrArray *rest,
                             bool (*alike)(const struct probe *, const struct probe *))
{
    GPtrArray *group = g_ptr_array_new();
    const struct probe *first = rest->pdata[0];
    guint kept = 0;
    for (guint i = 0; i < rest->len; i++)
        if (alike(first, rest->pdata[i]))
            g_ptr_array_add(group, rest->pdata[i]);
        else
            rest->pdata[kept++] = rest->pdata[i];
    g_ptr_array_set_size(rest, (gint)kept);
    return group;
}

static bool same_condition(const struct probe *a, const struct probe *b)
{
    return a->condition.toolchain == b->condition.toolchain && a->condition.tag == b->condition.tag;
}

static bool same_build(const struct probe *a, const struct probe *b)
{
    const char *const none[] = {NULL};
    return a->users == b->users && g_strv_equal(a->env ? (const char *const *)a->env : none,
                                                b->env ? (const char *const *)b->env : none);
}

static bool same_build_and_setup(const struct probe *a, const struct probe *b)
{
    return same_build(a, b) && (!a->users || probes_share_unit(a, b));
}

static void prepare_runtime(struct guests *guests, GPtrArray *probes, bool build, json_t *runtimes)
{
    const struct probe *first = probes->pdata[0];
    struct choice *choice =
        choice_named(language_named(guests, first->parts.language), first->condition.toolchain);
    if (!find_toolchain(guests, choice, probes))
        return;
    g_autofree char *version =
        g_utf8_make_valid(scope_value(choice->toolchain->scope, "version"), -1);
    /* Most of Rust's built-in probes were compiled with callcost, perhaps by another release. */
    const char *linked =
        json_string_value(json_object_get(json_object_get(runtimes, choice->name), "version"));
    bool are_two = linked && !first->users && !g_str_equal(linked, version);
    g_autofree char *all = are_two ? g_strconcat(linked, " and ", version, NULL) : NULL;
    json_object_set_new(runtimes, choice->name, json_pack("{ss}", "version", all ? all : version));
    bool separate = choice->language->runtime->separate_setups;
    while (probes->len > 0) {
        g_autoptr(GPtrArray) group =
            take_group(probes, separate ? same_build_and_setup : same_build);
        if (!((struct probe *)group->pdata[0])->users)
            prepare_builtins(guests, choice, group, build);
        else if (build)
            build_probes(&guests->builder, choice->toolchain, group);
    }
}

static void guests_prepare(struct guests *guests, GPtrArray *probes, bool build, json_t *runtimes)
{
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    g_ptr_array_extend(rest, probes, NULL, NULL);
    while (rest->len > 0) {
        g_autoptr(GPtrArray) group = take_group(rest, same_condition);
        prepare_runtime(guests, group, build, runtimes);
    }
}

const struct languages guest_languages = {guests_open,         guests_free,
                                          guests_languages,    guests_runtime_names,
                                          guests_add_builtins, guests_prepare};
