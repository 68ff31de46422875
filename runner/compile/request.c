#include "compile/request.h"

#include <stdlib.h>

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

char *request_text(const GPtrArray *units, const struct scope *scope)
{
    static const char *const paths[] = {"build", "project", "folder", "executable", "store"};
    const struct loop *first = ((const struct unit *)units->pdata[0])->loops->pdata[0];
    json_t *all = json_array();
    for (guint i = 0; i < units->len; i++)
        json_array_append_new(all, unit_json(units->pdata[i]));
    json_t *request = json_pack("{sb so}", "builtin", !first->probe->users, "units", all);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *path = g_utf8_make_valid(scope_value(scope, paths[i]), -1);
        json_object_set_new(request, paths[i], json_string(path));
    }
    char *dumped = json_dumps(request, 0);
    char *text = g_strdup(dumped);
    free(dumped);
    json_decref(request);
    return text;
}
