#include "compile/build.h"

#include "base/clock.h"
#include "base/intern.h"
#include "base/scratch.h"
#include "compile/build_key.h"
#include "compile/diagnostics.h"
#include "compile/imports.h"
#include "compile/launch.h"
#include "compile/request.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Beside a cached build: the form that each piece was written in, one digit for each. */
#define FORMS_FILE "forms"
#define REQUEST_FILE "request.json"
#define TOO_LONG "building took too long; a larger --timeout gives it more time"

/* All builds for one group of probes get this many times --timeout, and at least so long. */
enum { TIMEOUTS_PER_BUILD = 30, LEAST_BUILD_SECONDS = 20 };

struct build_task {
    const struct builder *builder;
    const struct toolchain *toolchain;
    const struct runtime *runtime;
    struct scope *scope; /* with the probes' environment */
    double seconds_left;
    const struct probe *suspect; /* whose call the latest failure's first error was in, or NULL */
    guint most_together;         /* probes in the largest build that worked */
};

/* One try at building some of a task's probes together. */
struct attempt {
    struct build_task *task;
    const struct recipe *recipe;
    struct scope *scope;
    GPtrArray *units;
    struct reply *reply; /* of the runtime's compile program */
    char *problem;       /* why it failed */
    bool hopeless;       /* every one of its probes would fail alike by itself */
    bool unprepared;     /* it failed before the probes were looked at */
};

static struct attempt attempt_new(struct build_task *task, enum recipe_kind kind,
                                  const GPtrArray *probes)
{
    struct attempt attempt = {.task = task,
                              .recipe = &task->runtime->recipes[kind],
                              .scope = scope_new(task->scope),
                              .units = units_new(task->runtime, probes)};
    attempt.scope->templates = attempt.recipe->define;
    return attempt;
}

static void attempt_clear(struct attempt *attempt)
{
    scope_free(attempt->scope);
    g_ptr_array_unref(attempt->units);
    reply_free(attempt->reply);
    g_free(attempt->problem);
}

static bool give_up(struct attempt *attempt, const char *problem)
{
    attempt->problem = g_strdup(problem);
    attempt->hopeless = true;
    return false;
}

static struct scope *describe(const struct attempt *attempt, const char *folder)
{
    struct scope *scope = scope_new(attempt->scope);
    scope_set(scope, "build", folder);
    units_describe(attempt->units, scope);
    return scope;
}

static void assign(const struct attempt *attempt, const char *folder)
{
    const struct build_task *task = attempt->task;
    struct scope *scope = describe(attempt, folder);
    if (attempt->reply)
        launch_assign_reply(task->runtime, attempt->reply, attempt->units, scope,
                            task->builder->programs);
    else
        launch_assign(task->runtime, attempt->recipe, scope, task->builder->programs);
    scope_free(scope);
}

static bool write_file(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, S_IRWXU);
    remove(path); /* GLib 2.74 would leave the end of a longer text */
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR,
                                    error);
}

static bool write_sources(const GPtrArray *sources, struct scope *scope, GError **error)
{
    const char *folder = scope_value(scope, "build");
    for (guint i = 0; i < sources->len; i++) {
        const struct source *source = sources->pdata[i];
        g_autofree char *path = g_build_filename(folder, source->name, NULL);
        scope_append(scope, "sources", path);
        if (!write_file(folder, source->name, source->text, error))
            return false;
    }
    return true;
}

static bool run_in_time(struct build_task *task, const GPtrArray *tools, struct scope *scope,
                        GString *output, GError **error)
{
    if (task->seconds_left <= 0)
        return fail(error, EXIT_FAULT, TOO_LONG);
    double started = clock_now_ns();
    bool done = tools_run(task->runtime, tools, scope, task->seconds_left, output, error);
    task->seconds_left -= (clock_now_ns() - started) / NS_PER_SECOND;
    return done;
}

static bool says(const GRegex *regex, const struct diagnostic *diagnostic)
{
    return regex && diagnostic->piece && g_regex_match(regex, diagnostic->text->str, 0, NULL);
}

/* A `before` that has run out of forms may still need another of its call's, as for `await`. */
static bool change_form(const struct diagnostic *diagnostic)
{
    bool in_before = g_strcmp0(diagnostic->text_of, "before") == 0;
    return (in_before && piece_next_form(&((struct loop *)diagnostic->piece)->before)) ||
           piece_next_form(diagnostic->piece);
}

/* A syntax error may cause further ones in other calls, so only the first of those is believed. */
static bool change_forms(const struct error_patterns *patterns, const GPtrArray *diagnostics)
{
    g_autoptr(GHashTable) blamed = g_hash_table_new(NULL, NULL);
    bool changed = false;
    for (guint i = 0; i < diagnostics->len; i++) {
        const struct diagnostic *diagnostic = diagnostics->pdata[i];
        if ((says(patterns->no_value, diagnostic) ||
             (i == 0 && says(patterns->wrong_form, diagnostic))) &&
            g_hash_table_add(blamed, diagnostic->piece))
            changed |= change_form(diagnostic);
    }
    return changed;
}

static void record_failure(struct attempt *attempt, const GPtrArray *diagnostics,
                           const GError *error)
{
    g_autofree char *summary = diagnostics_summary(diagnostics);
    bool late = attempt->task->seconds_left <= 0;
    const struct diagnostic *first = diagnostics->len ? diagnostics->pdata[0] : NULL;
    bool in_setup = first && g_strcmp0(first->text_of, "setup") == 0;
    bool in_call = first && first->piece && first->text_of && !in_setup;
    const char *cause = *summary || !error ? summary : error->message;
    attempt->problem = g_strdup(late ? TOO_LONG : cause);
    attempt->task->suspect = in_call ? ((const struct loop *)first->piece)->probe : NULL;
    attempt->hopeless = late || !*summary || (in_setup && attempt->units->len == 1);
}

/* Whether no try with a project would follow, which may have a name that this one lacks. */
static bool is_last(const struct attempt *attempt)
{
    return attempt->recipe->marker || !scope_value(attempt->task->scope, "root");
}

/* Compiles until it works, or until an error remains that no other form of the text would mend. */
static bool compile(struct attempt *attempt, const char *folder)
{
    const struct runtime *runtime = attempt->task->runtime;
    const GRegex *missing_at_last = is_last(attempt) ? runtime->imports.missing_at_last : NULL;
    bool built = false;
    while (!built && !attempt->problem) {
        struct scope *scope = describe(attempt, folder);
        g_autoptr(GPtrArray) sources = sources_generate(attempt->recipe, scope);
        g_autoptr(GString) output = g_string_new("");
        g_autoptr(GError) error = NULL;
        built = write_sources(sources, scope, &error) &&
                run_in_time(attempt->task, attempt->recipe->build, scope, output, &error);
        scope_free(scope);
        if (built)
            break;
        g_autoptr(GPtrArray) diagnostics =
            diagnostics_read(&runtime->errors, sources, folder, output->str);
        if (!change_forms(&runtime->errors, diagnostics) &&
            !units_silence_unused(runtime, attempt->units, output->str) &&
            !units_add_missing(runtime, runtime->imports.missing, attempt->units, output->str) &&
            !units_add_missing(runtime, missing_at_last, attempt->units, output->str) &&
            !units_add_fallback(runtime, attempt->units, output->str))
            record_failure(attempt, diagnostics, error);
    }
    return built;
}

static bool ask_compile_program(struct attempt *attempt, const char *folder)
{
    const struct runtime *runtime = attempt->task->runtime;
    struct scope *scope = describe(attempt, folder);
    g_autofree char *request = request_text(attempt->units, scope);
    g_autofree char *path = g_build_filename(folder, REQUEST_FILE, NULL);
    scope_set(scope, "request", path);
    g_autoptr(GString) output = g_string_new("");
    g_autoptr(GError) error = NULL;
    bool ended = write_file(folder, REQUEST_FILE, request, &error) &&
                 run_in_time(attempt->task, runtime->compile, scope, output, &error);
    scope_free(scope);
    remove(path);
    attempt->reply = ended ? reply_read(folder, attempt->units, &error) : NULL;
    if (attempt->reply && attempt->reply->errors->len > 0) {
        record_failure(attempt, attempt->reply->errors, NULL);
    } else if (!attempt->reply) {
        if (ended)
            g_string_prepend(g_string_prepend_c(output, '\n'), error->message);
        g_autoptr(GPtrArray) no_sources = g_ptr_array_new();
        g_autoptr(GPtrArray) said =
            diagnostics_read(&runtime->errors, no_sources, folder, output->str);
        record_failure(attempt, said, error);
    }
    return !attempt->problem;
}

static bool prepare(struct attempt *attempt)
{
    g_autoptr(GString) output = g_string_new("");
    g_autoptr(GError) error = NULL;
    if (run_in_time(attempt->task, attempt->recipe->prepare, attempt->scope, output, &error))
        return true;
    g_autoptr(GPtrArray) no_sources = g_ptr_array_new();
    g_autoptr(GPtrArray) diagnostics =
        diagnostics_read(&attempt->task->runtime->errors, no_sources,
                         scope_value(attempt->scope, "temporary"), output->str);
    record_failure(attempt, diagnostics, error);
    attempt->unprepared = true;
    return false;
}

static bool save_forms(const struct attempt *attempt, const char *folder)
{
    g_autoptr(GPtrArray) pieces = units_pieces(attempt->units);
    g_autofree char *digits = g_malloc0(pieces->len + 1);
    for (guint i = 0; i < pieces->len; i++)
        digits[i] = (char)('0' + ((struct piece *)pieces->pdata[i])->form);
    return write_file(folder, FORMS_FILE, digits, NULL);
}

static bool restore_forms(const struct attempt *attempt, const char *folder)
{
    g_autoptr(GPtrArray) pieces = units_pieces(attempt->units);
    g_autofree char *path = g_build_filename(folder, FORMS_FILE, NULL);
    g_autofree char *digits = NULL;
    if (!g_file_get_contents(path, &digits, NULL, NULL) || strlen(digits) != pieces->len)
        return false;
    for (guint i = 0; i < pieces->len; i++) {
        struct piece *piece = pieces->pdata[i];
        piece->form = MIN((guint)(digits[i] - '0'), piece->forms->len - 1);
    }
    return true;
}

/* Only a build that nothing of the user's but its text went into can be told to be fresh. */
static bool is_reusable(const struct attempt *attempt, const GPtrArray *probes)
{
    const struct recipe *recipe = attempt->recipe;
    g_autofree char *cause =
        template_expand(attempt->scope, recipe->rebuild_if ? recipe->rebuild_if : "", NULL);
    bool reusable = !*cause && !recipe->marker;
    for (guint i = 0; reusable && recipe->rebuild_on && i < probes->len; i++) {
        const struct probe *probe = probes->pdata[i];
        g_autofree char *text =
            g_strjoin("\n", probe->call, probe->before ? probe->before : "", probe->setup, NULL);
        reusable = !g_regex_match(recipe->rebuild_on, text, 0, NULL);
    }
    return reusable;
}

static void announce(const struct build_task *task)
{
    g_autofree char *doing = g_strdup_printf("building the %s probes", task->runtime->title);
    if (task->builder->options->progress)
        task->builder->options->progress(doing);
}

static bool build_anew(struct attempt *attempt, const char *key)
{
    struct build_task *task = attempt->task;
    struct build_cache *cache = task->builder->cache;
    announce(task);
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = build_cache_begin(cache, &error);
    g_autofree char *temporary = folder ? build_cache_begin(cache, &error) : NULL;
    if (!temporary)
        return give_up(attempt, error->message);
    const char *root = attempt->recipe->marker ? scope_value(task->scope, "root") : "";
    g_autofree char *name = store_key(task->toolchain, root);
    g_autofree char *store = build_cache_store(cache, name);
    scope_set(attempt->scope, "store", store);
    scope_set(attempt->scope, "temporary", temporary);
    bool built =
        prepare(attempt) && (task->runtime->compile->len ? ask_compile_program(attempt, folder)
                                                         : compile(attempt, folder));
    remove_tree(temporary);
    if (!built) {
        remove_tree(folder);
        return false;
    }
    bool is_kept = key && (attempt->reply ? attempt->reply->reusable : save_forms(attempt, folder));
    g_autofree char *home = is_kept ? build_cache_publish(cache, folder, key) : NULL;
    assign(attempt, home ? home : folder);
    return true;
}

static bool attempt_run(struct attempt *attempt, const GPtrArray *probes)
{
    const struct build_task *task = attempt->task;
    g_autofree char *key =
        is_reusable(attempt, probes)
            ? build_key(task->toolchain, task->builder->options, probes, is_last(attempt))
            : NULL;
    g_autofree char *cached = key ? build_cache_find(task->builder->cache, key) : NULL;
    if (cached && task->runtime->compile->len)
        attempt->reply = reply_read(cached, attempt->units, NULL);
    if (!cached || !(attempt->reply || restore_forms(attempt, cached)))
        return build_anew(attempt, key);
    assign(attempt, cached);
    return true;
}

/* A project is built only for calls that don't compile without it. Returns NULL when it worked;
 * else the reason, which the caller frees. */
static char *build_together(struct build_task *task, const GPtrArray *probes, bool *hopeless)
{
    bool users = ((struct probe *)probes->pdata[0])->users;
    struct attempt plain = attempt_new(task, users ? FOR_USERS : FOR_BUILTINS, probes);
    if (!attempt_run(&plain, probes) && users && scope_value(task->scope, "root")) {
        struct attempt project = attempt_new(task, FOR_PROJECTS, probes);
        attempt_run(&project, probes);
        char *problem =
            project.unprepared
                ? g_strdup_printf("%s\nand the project in %s doesn't build:\n%s", plain.problem,
                                  scope_value(task->scope, "root"), project.problem)
                : g_strdup(project.problem);
        g_free(plain.problem);
        plain.problem = problem;
        plain.hopeless = project.unprepared ? plain.hopeless : project.hopeless;
        attempt_clear(&project);
    }
    char *problem = g_steal_pointer(&plain.problem);
    *hopeless = plain.hopeless;
    task->most_together = MAX(task->most_together, problem ? 0 : probes->len);
    attempt_clear(&plain);
    return problem;
}

/* Splits a build that fails until each error has its probe. An error may be caused by another
 * call than the one it is in, so a suspect fails only once it has failed alone. */
static void build_or_split(struct build_task *task, const GPtrArray *probes)
{
    bool hopeless = false;
    g_autofree char *problem = build_together(task, probes, &hopeless);
    if (problem && !hopeless && probes->len > 1) {
        g_autoptr(GPtrArray) some = g_ptr_array_new();
        g_autoptr(GPtrArray) others = g_ptr_array_new();
        for (guint i = 0; i < probes->len; i++) {
            bool taken = task->suspect ? probes->pdata[i] == task->suspect : i < probes->len / 2;
            g_ptr_array_add(taken ? some : others, probes->pdata[i]);
        }
        build_or_split(task, some);
        build_or_split(task, others);
        return;
    }
    for (guint i = 0; problem && i < probes->len; i++)
        probe_give_up(probes->pdata[i], STATUS_FAILED, problem);
}

/* Those that work are built together, so that they share one worker and one run of their setup. */
static void build_all(struct build_task *task, const GPtrArray *probes)
{
    build_or_split(task, probes);
    g_autoptr(GPtrArray) sound = g_ptr_array_new();
    for (guint i = 0; i < probes->len; i++)
        if (((struct probe *)probes->pdata[i])->status == STATUS_OK)
            g_ptr_array_add(sound, probes->pdata[i]);
    bool hopeless = false;
    if (task->most_together < sound->len && sound->len < probes->len)
        g_free(build_together(task, sound, &hopeless));
}

static void find_project_root(struct build_task *task)
{
    const char *marker = task->runtime->recipes[FOR_PROJECTS].marker;
    g_autofree char *folder = g_strdup(scope_value(task->scope, "project"));
    for (char *end = strchr(folder, '\0'); marker && end; end = strrchr(folder, '/')) {
        *end = '\0';
        g_autofree char *path = g_strconcat(folder, "/", marker, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            scope_set(task->scope, "root", *folder ? folder : "/");
            return;
        }
    }
}

static bool enter_project(struct scope *scope, GError **error)
{
    const char *named = scope_value(scope, "CALLCOST_PROJECT");
    if (!named || !*named)
        return true;
    g_autofree char *folder = realpath(named, NULL);
    if (!folder || !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return fail(error, EXIT_FAULT, "CALLCOST_PROJECT names %s: %s", named,
                    g_strerror(folder ? ENOTDIR : errno));
    scope_set(scope, "project", folder);
    return true;
}

/* What the shell has exported is overridden, but what was asked of these probes must not be. */
static bool check_fixed_env(const struct build_task *task, const GPtrArray *probes, GError **error)
{
    char **own_env = ((const struct probe *)probes->pdata[0])->env;
    g_auto(GStrv) fixed = template_expand_list(task->scope, task->runtime->fixed_env);
    for (char **assignment = fixed; *assignment; assignment++) {
        g_auto(GStrv) parts = g_strsplit(*assignment, "=", 2);
        const char *asked = g_environ_getenv(own_env, parts[0]);
        asked = asked ? asked : g_environ_getenv(task->builder->options->env, parts[0]);
        if (asked && *asked && !g_str_equal(asked, parts[1]))
            return fail(error, EXIT_FAULT, "%s can't be changed: %s calls are built only for %s",
                        parts[0], task->runtime->title, *assignment);
        const char *exported = asked ? NULL : g_getenv(parts[0]);
        bool overrides = exported && *exported && !g_str_equal(exported, parts[1]);
        for (guint i = 0; overrides && i < probes->len; i++)
            ((struct probe *)probes->pdata[i])->overridden = intern(*assignment);
    }
    return true;
}

/* Of the probes, those that the runtime's templates have a place for. The others fail. */
static GPtrArray *buildable(const struct runtime *runtime, const GPtrArray *probes)
{
    GPtrArray *kept = g_ptr_array_new();
    bool has_program = runtime->compile->len > 0;
    bool has_params =
        has_program || g_hash_table_contains(runtime->recipes[FOR_USERS].define, "param");
    for (guint i = 0; i < probes->len; i++) {
        struct probe *probe = probes->pdata[i];
        if (probe->before && !has_program && runtime->before_forms->len == 0)
            probe_give_up(probe, STATUS_FAILED, "this runtime's calls can't have a `before`");
        else if (probe->params && !has_params)
            probe_give_up(probe, STATUS_FAILED, "this runtime's calls can't have parameters");
        else
            g_ptr_array_add(kept, probe);
    }
    return kept;
}

void build_probes(const struct builder *builder, const struct toolchain *toolchain,
                  const GPtrArray *probes)
{
    const struct probe *first = probes->pdata[0];
    struct build_task task = {
        .builder = builder,
        .toolchain = toolchain,
        .runtime = toolchain->runtime,
        .scope = scope_new(toolchain->scope),
        .seconds_left = MAX(builder->options->timeout * TIMEOUTS_PER_BUILD, LEAST_BUILD_SECONDS),
    };
    scope_set_variables(task.scope, first->env);
    task.scope->fence = first->condition.fence;
    g_autoptr(GError) error = NULL;
    if (check_fixed_env(&task, probes, &error) && first->users && enter_project(task.scope, &error))
        find_project_root(&task);
    for (guint i = 0; error && i < probes->len; i++)
        probe_give_up(probes->pdata[i], STATUS_FAILED, error->message);
    g_autoptr(GPtrArray) kept = error ? NULL : buildable(task.runtime, probes);
    if (kept && kept->len > 0)
        build_all(&task, kept);
    scope_free(task.scope);
}
