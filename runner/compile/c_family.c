#include "compile/c_family.h"

#include "compile/c_lambdas.h"
#include "compile/c_setup.h"

/* Has the compiler take the text's variables for used, and for changed. Whatever a directive may
 * have taken away is left alone. */
static void keep_variables(GString *out, const struct items *items)
{
    for (guint i = 0; i < items->all->len; i++) {
        const struct item *item = &g_array_index(items->all, struct item, i);
        if (item->first->kind == TOKEN_DIRECTIVE)
            return;
        for (guint k = 0; k < item->declarators->len && !token_is(item->first, "register"); k++) {
            const struct token *name = g_array_index(item->declarators, struct declarator, k).name;
            if (name->kind == TOKEN_WORD)
                g_string_append_printf(out, " CALLCOST_ESCAPE(%s);", token_text(name));
        }
    }
}

static void add_captured(GString *out, const struct items *text, const struct items *setup,
                         GHashTable *declared)
{
    const struct token *tokens = &g_array_index(text->tokens, struct token, 0);
    declare_captured(out, tokens + 1, tokens + text->tokens->len - 2, setup->variables, declared);
}

static void describe_loop(const struct loop *loop, const struct items *setup, struct scope *scope)
{
    struct items *before =
        items_read(loop->before.text ? loop->before.text : "", setup->is_cpp, setup->variables);
    struct items *call = items_read(loop->call.text, setup->is_cpp, before->variables);
    g_autoptr(GString) text = g_string_new("");
    keep_variables(text, before);
    scope_set(scope, "keep_before", text->str);

    keep_variables(g_string_truncate(text, 0), call);
    scope_set(scope, "keep_call", text->str);
    guint count = call->all->len;
    bool has_value = count && item_is_expression(&g_array_index(call->all, struct item, count - 1));
    scope_set(scope, "keep_value", has_value ? ", CALLCOST_VALUE" : "");

    g_autoptr(GHashTable) declared = g_hash_table_new(NULL, NULL);
    add_captured(g_string_truncate(text, 0), before, setup, declared);
    add_captured(text, call, setup, declared);
    scope_set(scope, "captured", text->str);
    items_free(call);
    items_free(before);
}

void c_family_describe(const struct unit *unit, struct scope *scope)
{
    g_autoptr(GHashTable) params = g_hash_table_new(NULL, NULL);
    for (guint i = 0; unit->params && i < unit->params->len; i++)
        g_hash_table_add(params, (char *)g_array_index(unit->params, struct param, i).name);
    struct items *setup = items_read(unit->setup.text, unit->dialect == DIALECT_CPP, params);
    g_autofree char *arranged = c_setup_arrange(setup, unit->params);
    scope_set(scope, "arranged", arranged);
    for (guint i = 0; i < unit->loops->len; i++)
        describe_loop(unit->loops->pdata[i], setup, scope->inner->pdata[i]);
    items_free(setup);
}
