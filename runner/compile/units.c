#include "compile/units.h"

static struct piece piece_new(enum piece_kind kind, const char *text)
{
    return (struct piece){.kind = kind, .text = text ? g_strchomp(g_strdup(text)) : NULL};
}

static void loop_free(void *data)
{
    struct loop *loop = data;
    g_free(loop->call.text);
    g_free(loop->before.text);
    g_free(loop);
}

static void unit_free(void *data)
{
    struct unit *unit = data;
    g_free(unit->setup.text);
    g_ptr_array_unref(unit->loops);
    g_string_free(unit->imports, TRUE);
    g_free(unit);
}

static void add_loop(struct unit *unit, const char *text, struct probe *probe)
{
    struct loop *loop = g_new0(struct loop, 1);
    *loop = (struct loop){piece_new(PIECE_CALL, text ? text : ""),
                          piece_new(PIECE_BEFORE, probe ? probe->before : NULL), probe};
    g_ptr_array_add(unit->loops, loop);
}

static bool same_params(const GArray *a, const GArray *b)
{
    bool same = (a ? a->len : 0) == (b ? b->len : 0);
    for (guint i = 0; same && a && i < a->len; i++) {
        const struct param *one = &g_array_index(a, struct param, i);
        const struct param *other = &g_array_index(b, struct param, i);
        same = one->name == other->name && one->value == other->value;
    }
    return same;
}

bool probes_share_unit(const struct probe *a, const struct probe *b)
{
    return same_params(a->params, b->params) &&
           g_str_equal(a->setup ? a->setup : "", b->setup ? b->setup : "");
}

static gboolean is_unit_of(const void *unit, const void *probe)
{
    const struct loop *first = ((const struct unit *)unit)->loops->pdata[0];
    return probes_share_unit(first->probe, probe);
}

GPtrArray *units_new(const GPtrArray *probes)
{
    GPtrArray *units = g_ptr_array_new_with_free_func(unit_free);
    for (guint i = 0; i < probes->len; i++) {
        struct probe *probe = probes->pdata[i];
        guint index = units->len;
        if (!probe->users || !g_ptr_array_find_with_equal_func(units, probe, is_unit_of, &index)) {
            struct unit *unit = g_new0(struct unit, 1);
            *unit = (struct unit){piece_new(PIECE_SETUP, probe->setup ? probe->setup : ""),
                                  probe->params, g_ptr_array_new_with_free_func(loop_free),
                                  g_string_new("")};
            g_ptr_array_add(units, unit);
        }
        add_loop(units->pdata[index], probe->call, probe);
        if (probe->answer)
            add_loop(units->pdata[index], probe->answer, NULL);
    }
    return units;
}

bool unit_has(const struct unit *unit, bool (*test)(const char *text, const char *wanted),
              const char *wanted)
{
    bool found = test(unit->setup.text, wanted);
    for (guint i = 0; i < unit->loops->len && !found; i++) {
        const struct loop *loop = unit->loops->pdata[i];
        found =
            test(loop->call.text, wanted) || (loop->before.text && test(loop->before.text, wanted));
    }
    return found;
}

static void describe_params(struct scope *scope, const GArray *params)
{
    g_autoptr(GString) all = g_string_new("");
    g_autoptr(GString) checks = g_string_new("");
    for (guint i = 0; params && i < params->len; i++) {
        const struct param *param = &g_array_index(params, struct param, i);
        struct scope *own = scope_new(scope);
        scope_set(own, "name", param->name);
        scope_set_number(own, "value", param->value);
        g_autofree char *declaration = template_expand(own, "$param", NULL);
        g_string_append(all, declaration);
        g_autofree char *cause =
            g_strdup_printf("the setup sets %s, which is a parameter", param->name);
        scope_set(own, "cause", cause);
        g_autofree char *check = template_expand(own, "$check_param", NULL);
        g_string_append(checks, check);
        scope_free(own);
    }
    scope_set(scope, "params", all->str);
    scope_set(scope, "check_params", checks->str);
}

void units_describe(const GPtrArray *units, struct scope *scope)
{
    for (guint i = 0; i < units->len; i++) {
        struct unit *unit = units->pdata[i];
        struct scope *of_unit = scope_add_inner(scope);
        of_unit->subject = unit;
        scope_set(of_unit, "setup", unit->setup.text);
        scope_set(of_unit, "imports", unit->imports->str);
        scope_set_number(of_unit, "unit", i);
        describe_params(of_unit, unit->params);
        for (guint j = 0; j < unit->loops->len; j++) {
            struct loop *loop = unit->loops->pdata[j];
            struct scope *of_loop = scope_add_inner(of_unit);
            of_loop->subject = loop;
            scope_set(of_loop, "call", loop->call.text);
            scope_set(of_loop, "before", loop->before.text ? loop->before.text : "");
            scope_set_number(of_loop, "number", j);
            scope_set_number(of_loop, "answer", j + (loop->probe && loop->probe->answer));
        }
    }
}
