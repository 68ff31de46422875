#include "catalog/catalog.h"

#include "base/suggest.h"
#include "catalog/native.h"
#include "catalog/probe_index.h"
#include "report/topic.h"

#include <string.h>

static char *const default_ids[] = {
    "empty/c",  "empty/rust", "empty/rust/ffi", "pid/c",      "pid/c/raw",
    "pid/rust", "clock/c",    "clock/c/raw",    "clock/rust", NULL,
};

/* The Rust library and the guests' files cost time to read, so each waits until it is needed. */
struct catalog {
    struct catalog_options options;
    struct probe_index *index;
    struct guests *guests;
    bool has_rust, has_guests;
    char *rust_problem; /* why its library could not be read, or NULL */
};

static void index_all(struct catalog *catalog, const GPtrArray *probes)
{
    for (guint i = 0; i < probes->len; i++)
        probe_index_add(catalog->index, probes->pdata[i]);
}

static bool open_guests(struct catalog *catalog, GError **error)
{
    if (!catalog->guests)
        catalog->guests = catalog->options.languages->open(&catalog->options, error);
    return catalog->guests != NULL;
}

static bool load_guests(struct catalog *catalog, GError **error)
{
    if (catalog->has_guests)
        return true;
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    catalog->has_guests = open_guests(catalog, error) &&
                          catalog->options.languages->add_builtins(catalog->guests, probes, error);
    index_all(catalog, probes);
    return catalog->has_guests;
}

static void load_rust(struct catalog *catalog)
{
    if (catalog->has_rust)
        return;
    catalog->has_rust = true;
    g_autoptr(GPtrArray) probes = g_ptr_array_new();
    g_autoptr(GError) problem = NULL;
    if (!native_add_rust(probes, &catalog->options, &problem)) {
        catalog->rust_problem = g_strdup(problem->message);
        for (char *const *id = default_ids; *id; id++)
            if (id_matches(*id, "rust"))
                g_ptr_array_add(probes, native_absent_rust(*id, problem->message));
    }
    index_all(catalog, probes);
}

static bool load_everything(struct catalog *catalog, GError **error)
{
    load_rust(catalog);
    return load_guests(catalog, error);
}

static bool is_whole_id(const char *pattern)
{
    return strchr(pattern, '/') && !strpbrk(pattern, "*?[\\");
}

/* Loads every built-in probe that the pattern could select. */
static bool load_for(struct catalog *catalog, const char *pattern, GError **error)
{
    struct id_parts parts = id_split(pattern);
    const struct probe *first = probe_index_first_of_topic(catalog->index, parts.topic);
    if (strchr(pattern, '/') && !strpbrk(parts.topic, "*?[\\") && first && !first->topic)
        return true; /* a topic of the user's */
    if (!is_whole_id(pattern))
        return load_everything(catalog, error);
    if (g_str_equal(parts.language, "rust"))
        load_rust(catalog);
    bool has_toolchains = catalog->options.runtimes && *catalog->options.runtimes;
    bool is_native =
        g_strv_contains((const char *[]){"c", "rust", "musl", "c32", "ffi", NULL}, parts.language);
    /* Rust also has probes that are given as source text. */
    is_native &= !g_str_equal(parts.language, "rust") || !topic_named(parts.topic) ||
                 !topic_named(parts.topic)->is_overridable ||
                 probe_index_find(catalog->index, pattern);
    return (is_native && !has_toolchains) || load_guests(catalog, error);
}

char **catalog_env(const struct catalog *catalog)
{
    return catalog->options.env;
}

bool catalog_add_ready(struct catalog *catalog, struct probe *probe, GError **error)
{
    probe->topic = topic_of(probe->parts.topic, probe->users || probe->run);
    if (probe->topic && !load_for(catalog, probe->id, error)) {
        probe_free(probe);
        return false;
    }
    const struct probe *earlier = probe_index_find(catalog->index, probe->id);
    if (!probe_index_add(catalog->index, probe))
        return fail(error, EXIT_USAGE, "duplicate id %s%s", earlier->id,
                    earlier->users ? "" : ": a built-in probe has it; add a /VARIANT of your own");
    return true;
}

static struct probe *copy_for_runtime(const struct probe *source, const char *runtime)
{
    const struct id_parts *parts = &source->parts;
    g_autofree char *id = g_build_path("/", parts->topic, runtime, parts->variant, NULL);
    struct probe *probe = probe_copy_source(source, id);
    probe->users = true;
    return probe;
}

static bool fail_unknown_language(const struct catalog *catalog, const char *language,
                                  GError **error)
{
    const char *const *languages = catalog->options.languages->names(catalog->guests);
    g_autofree char *all = g_strjoinv(", ", (char **)languages);
    g_autofree char *question = suggest_question(language, languages);
    return fail(error, EXIT_USAGE, "unknown runtime '%s' (calls can be written in %s)%s", language,
                all, question);
}

static bool add_for_each_toolchain(struct catalog *catalog, const struct probe *source,
                                   GError **error)
{
    if (!open_guests(catalog, error))
        return false;
    const struct id_parts *parts = &source->parts;
    g_auto(GStrv) runtimes =
        catalog->options.languages->runtime_names(catalog->guests, parts->language);
    if (!runtimes)
        return fail_unknown_language(catalog, parts->language, error);
    if (parts->runtime != parts->language)
        return g_strv_contains((const char *const *)runtimes, parts->runtime)
                   ? catalog_add_ready(catalog, copy_for_runtime(source, parts->runtime), error)
                   : fail(error, EXIT_USAGE, "unknown runtime '%s': add --runtime %s=PATH",
                          parts->runtime, parts->runtime);
    for (char **runtime = runtimes; *runtime; runtime++)
        if (!catalog_add_ready(catalog, copy_for_runtime(source, *runtime), error))
            return false;
    return true;
}

bool catalog_add_source(struct catalog *catalog, struct probe *probe, GError **error)
{
    bool added = add_for_each_toolchain(catalog, probe, error);
    probe_free(probe);
    return added;
}

static bool add_library(struct catalog *catalog, const char *path, GError **error)
{
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(probe_free);
    if (!native_add_library(probes, path, &catalog->options, error)) {
        g_prefix_error(error, "--library: ");
        return false;
    }
    for (guint i = 0; i < probes->len; i++) {
        struct probe *probe = probes->pdata[i];
        probe->users = true;
        if (!probe_check_id(probe->id, error) ||
            !catalog_add_ready(catalog, g_steal_pointer(&probes->pdata[i]), error)) {
            g_prefix_error(error, "%s: ", path);
            return false;
        }
    }
    return true;
}

struct catalog *catalog_open(const struct catalog_options *options, GError **error)
{
    struct catalog *catalog = g_new0(struct catalog, 1);
    catalog->options = *options;
    catalog->index = probe_index_new();
    g_autoptr(GPtrArray) builtins = g_ptr_array_new();
    native_add_builtins(builtins);
    index_all(catalog, builtins);

    bool sound = !options->runtimes || !*options->runtimes || open_guests(catalog, error);
    for (char **path = options->libraries; sound && path && *path; path++)
        sound = add_library(catalog, *path, error);
    if (sound)
        return catalog;
    catalog_free(catalog);
    return NULL;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    probe_index_free(catalog->index);
    if (catalog->guests)
        catalog->options.languages->free(catalog->guests);
    g_free(catalog->rust_problem);
    g_free(catalog);
}

static struct probe *with_reference(const struct catalog *catalog, struct probe *probe)
{
    const struct probe *first = probe_index_first_of_topic(catalog->index, probe->parts.topic);
    if (*id_params(probe->id)) { /* like is held against like */
        int stem = (int)(strlen(first->id) - strlen(id_params(first->id)));
        g_autofree char *id = g_strdup_printf("%.*s%s", stem, first->id, id_params(probe->id));
        const struct probe *alike = probe_index_find(catalog->index, id);
        first = alike && alike != probe ? alike : first;
    }
    if (!probe->reference && first != probe)
        probe->reference = g_strdup(first->id);
    return probe;
}

static bool is_overridable(const struct probe *probe)
{
    return probe->topic && probe->topic->is_overridable;
}

/* Such as `lock` for `db/python/lock`. It goes on selecting the user's probes alone. */
static bool is_about_users_probes(const GPtrArray *all, const char *pattern)
{
    bool found = false;
    for (guint i = 0; i < all->len; i++) {
        const struct probe *probe = all->pdata[i];
        if (is_overridable(probe) || !id_matches(probe->id, pattern))
            continue;
        if (!probe->users && !probe->run)
            return false;
        found = true;
    }
    return found;
}

/* Appends the probes that the pattern selects, and tells whether there were any. */
static bool select_matching(struct catalog *catalog, const char *pattern, bool is_users_word,
                            GPtrArray *selected)
{
    guint before = selected->len;
    const GPtrArray *all = probe_index_probes(catalog->index);
    bool is_users = is_about_users_probes(all, pattern);
    for (guint i = 0; i < all->len; i++) {
        struct probe *probe = all->pdata[i];
        if (!id_matches(probe->id, pattern) || (is_users && is_overridable(probe)))
            continue;
        probe->must_be_there |= is_users_word && id_runtime_spelled_out(probe->id, pattern);
        g_ptr_array_add(selected, with_reference(catalog, probe));
    }
    return selected->len > before;
}

/* Ids for a pattern with a slash; segments and commands for a plain word. */
static GPtrArray *names_like(struct catalog *catalog, const char *pattern)
{
    GPtrArray *names = g_ptr_array_new();
    const GPtrArray *all = probe_index_probes(catalog->index);
    for (guint i = 0; i < all->len; i++) {
        const struct probe *probe = all->pdata[i];
        g_ptr_array_add(names, probe->id);
        g_ptr_array_add(names, (char *)probe->parts.topic);
        g_ptr_array_add(names, (char *)probe->parts.language);
        if (*probe->parts.variant && !strchr(pattern, '/'))
            g_ptr_array_add(names, (char *)probe->parts.variant);
    }
    for (const char *const *command = catalog->options.commands; command && *command; command++)
        g_ptr_array_add(names, (char *)*command);
    g_ptr_array_add(names, NULL);
    return names;
}

/* People often type the function's name: getpid for pid. */
static const char *topic_that_calls(struct catalog *catalog, const char *word)
{
    g_autofree char *call = g_strconcat(word, "(", NULL);
    const GPtrArray *all = probe_index_probes(catalog->index);
    for (guint i = 0; *word && i < all->len; i++) {
        const struct probe *probe = all->pdata[i];
        if (g_str_has_prefix(probe->call, call))
            return probe->parts.topic;
    }
    return NULL;
}

/* The pattern's NAME@TAG, where --runtime could give that and didn't; or NULL. */
static const char *missing_toolchain(const struct catalog *catalog, const char *pattern)
{
    g_autofree char *id = g_strconcat(strchr(pattern, '/') ? "" : "/", pattern, NULL);
    struct id_parts parts = id_split(id);
    g_auto(GStrv) given =
        catalog->options.languages->runtime_names(catalog->guests, parts.language);
    bool is_missing = given && parts.runtime != parts.language &&
                      !g_strv_contains((const char *const *)given, parts.runtime);
    return is_missing ? parts.runtime : NULL;
}

static bool fail_no_match(struct catalog *catalog, const char *pattern, GError **error)
{
    if (!load_everything(catalog, error))
        return false;
    if (catalog->rust_problem && strstr(pattern, "rust"))
        return fail(error, EXIT_FAULT, "no probe matches '%s': %s", pattern, catalog->rust_problem);
    const char *toolchain = missing_toolchain(catalog, pattern);
    if (toolchain)
        return fail(error, EXIT_USAGE, "no probe matches '%s'; add --runtime %s=PATH", pattern,
                    toolchain);
    if (catalog->options.commands && g_strv_contains(catalog->options.commands, pattern))
        return fail(error, EXIT_USAGE,
                    "no probe matches '%s'; a command must be the first word: callcost %s", pattern,
                    pattern);
    g_autoptr(GPtrArray) names = names_like(catalog, pattern);
    g_autofree char *nearest = g_strdup(topic_that_calls(catalog, pattern));
    if (!nearest)
        nearest = suggest_nearest(pattern, (const char *const *)names->pdata);
    if (nearest)
        return fail(error, EXIT_USAGE, "no probe matches '%s'; did you mean %s?", pattern, nearest);
    return fail(error, EXIT_USAGE, "no probe matches '%s'; see callcost list", pattern);
}

/* With its library unreadable, any Rust probe that is asked for by name may well exist. */
static void stand_in_for_rust(struct catalog *catalog, const char *pattern)
{
    struct id_parts parts = id_split(pattern);
    if (catalog->rust_problem && g_str_equal(parts.runtime, "rust") && topic_named(parts.topic) &&
        probe_check_id(pattern, NULL))
        probe_index_add(catalog->index, native_absent_rust(pattern, catalog->rust_problem));
}

GPtrArray *catalog_select(struct catalog *catalog, char *const *patterns, GError **error)
{
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    if (!patterns || !*patterns) {
        load_rust(catalog);
        for (char *const *id = default_ids; *id; id++)
            select_matching(catalog, *id, false, selected);
    }
    for (char *const *pattern = patterns; pattern && *pattern; pattern++) {
        if (!load_for(catalog, *pattern, error))
            return NULL;
        stand_in_for_rust(catalog, *pattern);
        if (!select_matching(catalog, *pattern, true, selected)) {
            fail_no_match(catalog, *pattern, error);
            return NULL;
        }
    }
    catalog_sort(catalog, selected);
    return g_steal_pointer(&selected);
}

GPtrArray *catalog_users_probes(struct catalog *catalog)
{
    GPtrArray *selected = g_ptr_array_new();
    const GPtrArray *all = probe_index_probes(catalog->index);
    for (guint i = 0; i < all->len; i++) {
        struct probe *probe = all->pdata[i];
        if (probe->users)
            g_ptr_array_add(selected, with_reference(catalog, probe));
    }
    return selected;
}

struct probe *catalog_find(struct catalog *catalog, const char *id)
{
    if (!probe_index_find(catalog->index, id))
        load_for(catalog, id, NULL);
    struct probe *probe = probe_index_find(catalog->index, id);
    return probe ? with_reference(catalog, probe) : NULL;
}

void catalog_sort(const struct catalog *catalog, GPtrArray *probes)
{
    probe_index_sort(catalog->index, probes);
    guint kept = 0;
    for (guint i = 0; i < probes->len; i++)
        if (kept == 0 || probes->pdata[kept - 1] != probes->pdata[i])
            probes->pdata[kept++] = probes->pdata[i];
    g_ptr_array_set_size(probes, (gint)kept);
}

static void prepare(struct catalog *catalog, GPtrArray *probes, bool build, json_t *runtimes)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (guint i = 0; i < probes->len; i++) {
        struct probe *probe = probes->pdata[i];
        if (probe->status == STATUS_OK && build)
            native_provide(probe, catalog->options.env);
        if (probe->status != STATUS_OK || probe->run)
            continue;
        if (catalog->options.in_process && !(probe->program && probe->program->loads_libraries))
            probe_lacks_runtime(probe,
                                "it needs a process of its own, and --in-process starts none");
        else if (!probe->program)
            g_ptr_array_add(sources, probe);
        else if (probe->version && !json_object_get(runtimes, probe->parts.runtime))
            json_object_set_new(runtimes, probe->parts.runtime,
                                json_pack("{ss}", "version", probe->version));
    }
    if (sources->len > 0)
        catalog->options.languages->prepare(catalog->guests, sources, build, runtimes);
}

void catalog_prepare(struct catalog *catalog, GPtrArray *probes, json_t *runtimes)
{
    prepare(catalog, probes, true, runtimes);
}

void catalog_survey(struct catalog *catalog, GPtrArray *probes)
{
    json_t *runtimes = json_object();
    prepare(catalog, probes, false, runtimes);
    json_decref(runtimes);
}
