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

static json_t *request_json(const struct attempt *attempt)
{
    static const char *const paths[] = {"build", "project", "folder", "executable", "store"};
    json_t *all = json_array();
    for (guint i = 0; i < attempt->units->len; i++)
        json_array_append_new(all, unit_json(attempt->units->pdata[i]));
    json_t *request = json_pack("{sb so}", "builtin", !attempt->users, "units", all);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *path = g_utf8_make_valid(scope_value(attempt->scope, paths[i]), -1);
        json_object_set_new(request, paths[i], json_string(path));
    }
    return request;
}

/* Without the probes' own variables, since what it makes serves all later builds. */
static bool prepare_in(struct attempt *attempt, const char *folder)
{
    struct scope *scope = scope_new(attempt->scope);
    scope->environment = g_strdupv(scope_environment(attempt->toolchain->scope));
    scope_set(scope, "prepared", folder);
    bool done = attempt_run_all(attempt, scope, attempt->toolchain->runtime->prepare);
    scope_free(scope);
    return done;
}

static bool prepare_once(struct attempt *attempt)
{
    if (attempt->toolchain->runtime->prepare->len == 0 || attempt->toolchain->prepared)
        return true;
    g_autofree char *key = prepared_key(attempt->toolchain);
    g_autofree char *home = build_cache_find(attempt->cache, key);
    if (!home) {
        g_autofree char *folder = build_cache_begin(attempt->cache, &attempt->error);
        if (!folder || !prepare_in(attempt, folder))
            return false;
        home = build_cache_publish(attempt->cache, folder, key);
    }
    attempt->toolchain->prepared = intern(home);
    return true;
}

static bool ask_program(struct attempt *attempt)
{
    const char *folder = scope_value(attempt->scope, "build");
    if (!prepare_once(attempt)) {
        attempt_fail_by_output(attempt, NULL, folder);
        attempt->hopeless = true;
        return false;
    }
    g_autofree char *path = g_build_filename(folder, REQUEST_FILE, NULL);
    scope_set(attempt->scope, "request", path);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **word = attempt->toolchain->runtime->compile; *word; word++)
        g_strv_builder_add(words, *word);
    g_strv_builder_add(words, "$request");
    g_auto(GStrv) command = g_strv_builder_end(words);
    scope_set(attempt->scope, "prepared", attempt->toolchain->prepared);
    bool ended = attempt_write_json(attempt, REQUEST_FILE, request_json(attempt)) &&
                 attempt_run(attempt, attempt->scope, &(struct tool_run){.run = command});
    remove(path);
    return ended || attempt_fail_by_output(attempt, NULL, folder);
}

const struct compiler program_compiler = {.compile = ask_program};
