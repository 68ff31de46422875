#include "compile/build.h"

#include "base/intern.h"
#include "base/scratch.h"
#include "compile/build_key.h"
#include "compile/compiler.h"
#include "compile/launch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* All builds for one group of probes get this many times --timeout, and at least so long. */
enum { TIMEOUTS_PER_BUILD = 30, LEAST_BUILD_SECONDS = 20 };

struct build_task {
    const struct builder *builder;
    struct toolchain *toolchain;
    const struct runtime *runtime;
    struct scope *scope; /* with the probes' environment */
    const char *root;    /* of the project, or NULL */
    double seconds_left;
    const struct probe *suspect; /* whose call the latest failure's first error was in, or NULL */
    guint most_together;         /* probes in the largest build that worked */
};

static void assign(const struct build_task *task, const struct attempt *attempt,
                   const struct reply *reply, const char *folder)
{
    scope_set(attempt->scope, "build", folder);
    if (reply->root)
        scope_set(attempt->scope, "root", reply->root);
    launch_assign(task->runtime, reply, attempt->units, attempt->scope, task->builder->programs);
}

static void announce(const struct build_task *task)
{
    g_autofree char *doing = g_strdup_printf("building the %s probes", task->runtime->title);
    if (task->builder->options->progress)
        task->builder->options->progress(doing);
}

/* NULL when the attempt has a problem. */
static struct reply *compile_in(struct attempt *attempt, const char *folder)
{
    if (!attempt->toolchain->runtime->compiler->compile(attempt))
        return NULL;
    struct reply *reply = reply_read(folder, attempt->units, &attempt->error);
    if (!reply) {
        g_string_prepend(g_string_prepend_c(attempt->output, '\n'), attempt->error->message);
        attempt_fail_by_output(attempt, NULL, folder);
    } else if (reply->errors->len > 0) {
        attempt_fail(attempt, reply->errors);
        g_clear_pointer(&reply, reply_free);
    }
    return reply;
}

/* Without a key, the build isn't kept. */
static void build_anew(const struct build_task *task, struct attempt *attempt, const char *key)
{
    announce(task);
    g_autofree char *folder = build_cache_begin(attempt->cache, &attempt->error);
    g_autofree char *temporary = folder ? build_cache_begin(attempt->cache, &attempt->error) : NULL;
    if (!temporary) {
        attempt->problem = g_strdup(attempt->error->message);
        attempt->hopeless = true;
        return;
    }
    g_autofree char *name = store_key(task->toolchain, task->root ? task->root : "");
    g_autofree char *store = build_cache_store(attempt->cache, name);
    scope_set(attempt->scope, "store", store);
    scope_set(attempt->scope, "temporary", temporary);
    scope_set(attempt->scope, "build", folder);
    struct reply *reply = compile_in(attempt, folder);
    remove_tree(temporary);
    if (!reply) {
        remove_tree(folder);
        return;
    }
    g_autofree char *home =
        key && reply->reusable ? build_cache_publish(attempt->cache, folder, key) : NULL;
    assign(task, attempt, reply, home ? home : folder);
    reply_free(reply);
}

static void find_or_build(const struct build_task *task, struct attempt *attempt,
                          const GPtrArray *probes)
{
    const struct compiler *compiler = task->runtime->compiler;
    g_autofree char *key =
        !compiler->is_reusable || compiler->is_reusable(attempt)
            ? build_key(task->toolchain, task->builder->options, probes, task->root != NULL)
            : NULL;
    g_autofree char *cached = key ? build_cache_find(attempt->cache, key) : NULL;
    struct reply *reply = cached ? reply_read(cached, attempt->units, NULL) : NULL;
    if (reply)
        assign(task, attempt, reply, cached);
    else
        build_anew(task, attempt, key);
    reply_free(reply);
}

/* Returns NULL when it worked; else the reason, which the caller frees. */
static char *build_together(struct build_task *task, const GPtrArray *probes, bool *hopeless)
{
    g_autoptr(GPtrArray) units = units_new(probes);
    g_autoptr(GString) output = g_string_new("");
    struct attempt attempt = {.toolchain = task->toolchain,
                              .cache = task->builder->cache,
                              .scope = scope_new(task->scope),
                              .units = units,
                              .users = ((struct probe *)probes->pdata[0])->users,
                              .root = task->root,
                              .seconds_left = &task->seconds_left,
                              .output = output};
    find_or_build(task, &attempt, probes);
    scope_free(attempt.scope);
    g_clear_error(&attempt.error);
    *hopeless = attempt.hopeless;
    task->suspect = attempt.suspect;
    task->most_together = MAX(task->most_together, attempt.problem ? 0 : probes->len);
    return attempt.problem;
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
    const char *marker = task->runtime->compiler->marker;
    g_autofree char *folder = g_strdup(scope_value(task->scope, "project"));
    for (char *end = strchr(folder, '\0'); marker && end; end = strrchr(folder, '/')) {
        *end = '\0';
        g_autofree char *path = g_strconcat(folder, "/", marker, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            task->root = intern(*folder ? folder : "/");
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
    bool has_before = runtime->compiler != &template_compiler;
    bool has_params = has_before;
    for (const struct definition *each = runtime->define; each->name; each++)
        has_params |= g_str_equal(each->name, "param");
    for (guint i = 0; i < probes->len; i++) {
        struct probe *probe = probes->pdata[i];
        if (probe->before && !has_before)
            probe_give_up(probe, STATUS_FAILED, "this runtime's calls can't have a `before`");
        else if (probe->params && !has_params)
            probe_give_up(probe, STATUS_FAILED, "this runtime's calls can't have parameters");
        else
            g_ptr_array_add(kept, probe);
    }
    return kept;
}

void build_probes(const struct builder *builder, struct toolchain *toolchain,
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
    scope_define_all(task.scope, task.runtime->define);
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
