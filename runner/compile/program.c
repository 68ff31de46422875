/* Asks a guest's own `compile` program. compiler.h has the request's format. */
#include "base/intern.h"
#include "compile/build_key.h"
#include "compile/compiler.h"

#include <stdio.h>

#define REQUEST_FILE "request.json"

static json_t *unit_json(const struct unit *unit)
{
    json_t *params = json_array();
    for (guint i = 0; unit->params && i < unit->params->len; i++) {
        const struct param *param = &g_array_index(unit->params, struct param, i);
        json_array_append_new(params,
                              json_pack("{ss si}", "name", param->name, "value", param->value));
    }
    json_t *calls = json_array();
    for (guint i = 0; i < unit->loops->len; i++) {
        const struct loop *loop = unit->loops->pdata[i];
        json_array_append_new(calls, json_pack("{ss ss? si}", "call", loop->call.text, "before",
                                               loop->before.text, "answer",
                                               i + (loop->probe && loop->probe->answer)));
    }
    return json_pack("{ss so so}", "setup", unit->setup.text, "params", params, "calls", calls);
}

static json_t *request_json(const struct job *job)
{
    static const char *const paths[] = {"build", "project", "folder", "executable", "store"};
    json_t *all = json_array();
    for (guint i = 0; i < job->units->len; i++)
        json_array_append_new(all, unit_json(job->units->pdata[i]));
    json_t *request = json_pack("{sb so}", "builtin", !job->users, "units", all);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *path = g_utf8_make_valid(scope_value(job->scope, paths[i]), -1);
        json_object_set_new(request, paths[i], json_string(path));
    }
    return request;
}

/* Without the probes' own variables, since what it makes serves all later builds. */
static bool prepare_in(struct job *job, const char *folder)
{
    struct scope *scope = scope_new(job->scope);
    scope->environment = g_strdupv(scope_environment(job->toolchain->scope));
    scope_set(scope, "prepared", folder);
    bool done = job_run_all(job, scope, job->toolchain->runtime->prepare);
    scope_free(scope);
    return done;
}

static bool prepare_once(struct job *job)
{
    if (job->toolchain->runtime->prepare->len == 0 || job->toolchain->prepared)
        return true;
    g_autofree char *key = prepared_key(job->toolchain);
    g_autofree char *home = build_cache_find(job->cache, key);
    if (!home) {
        g_autofree char *folder = build_cache_begin(job->cache, &job->error);
        if (!folder || !prepare_in(job, folder))
            return false;
        home = build_cache_publish(job->cache, folder, key);
    }
    job->toolchain->prepared = intern(home);
    return true;
}

static bool ask_program(struct job *job)
{
    const char *folder = scope_value(job->scope, "build");
    if (!prepare_once(job)) {
        job_fail_by_output(job, NULL, folder);
        job->hopeless = true;
        return false;
    }
    g_autofree char *path = g_build_filename(folder, REQUEST_FILE, NULL);
    scope_set(job->scope, "request", path);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **word = job->toolchain->runtime->compile; *word; word++)
        g_strv_builder_add(words, *word);
    g_strv_builder_add(words, "$request");
    g_auto(GStrv) command = g_strv_builder_end(words);
    scope_set(job->scope, "prepared", job->toolchain->prepared);
    bool ended = job_write_json(job, REQUEST_FILE, request_json(job)) &&
                 job_run(job, job->scope, &(struct tool_run){.run = command});
    remove(path);
    return ended || job_fail_by_output(job, NULL, folder);
}

const struct compiler program_compiler = {.compile = ask_program};
