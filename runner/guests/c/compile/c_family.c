#include "guests/c/compile/c_family.h"

#include "guests/c/compile/c_lambdas.h"
#include "guests/c/compile/c_setup.h"

#include <string.h>

/* How many conditionals a directive opens: 1, 0 or -1. */
static int nesting_of(const struct token *token)
{
    if (token->kind != TOKEN_DIRECTIVE)
        return 0;
    const char *word = token->start + strspn(token->start, "# \t");
    return g_str_has_prefix(word, "if") - g_str_has_prefix(word, "endif");
}

/* What looks like a macro may be none of a variable, as in `struct pair {...} PACKED;`. */
static void keep_variable(GString *out, const char *name)
{
    if (*name == '_' || !strpbrk(name, G_CSET_a_2_z))
        g_string_append_printf(out, "\n#ifndef %s\nCALLCOST_ESCAPE(%s);\n#endif\n", name, name);
    else
        g_string_append_printf(out, " CALLCOST_ESCAPE(%s);", name);
}

static bool is_register(const struct item *item)
{
    for (const struct token *token = item->first; token < item->end; token = token->next)
        if (token_is(token, "register"))
            return true;
    return false;
}

/* Has the compiler take the text's variables for used, and for changed. Whatever a conditional may
 * have taken away is left alone. */
static void keep_variables(GString *out, const struct items *items, bool at_file_scope)
{
    int nesting = 0;
    for (guint i = 0; i < items->all->len; i++) {
        const struct item *item = &g_array_index(items->all, struct item, i);
        nesting += nesting_of(item->first);
        if (nesting != 0 || is_register(item) || (item->may_be_expression && !at_file_scope))
            continue;
        for (guint k = 0; k < item->declarators->len; k++) {
            const struct token *names = g_array_index(item->declarators, struct declarator, k).name;
            for (const struct token *name = names; name < names->next; name++)
                if (name->kind == TOKEN_WORD)
                    keep_variable(out, token_text(name));
        }
    }
}

static void add_captured(GString *out, const struct items *text, const struct items *setup,
                         GHashTable *declared)
{
    const struct token *tokens = &g_array_index(text->tokens, struct token, 0);
    declare_captured(out, tokens + 1, tokens + text->tokens->len - 2, setup->variables, declared);
}

/* Whether it has a `return` with a value that is no lambda's. */
static bool returns_value(const struct items *call)
{
    for (const struct token *at = &g_array_index(call->tokens, struct token, 1); at->kind;) {
        if (token_is(at, "return") && at[1].kind && !token_is(at + 1, ";"))
            return true;
        const struct token *after_lambda = lambda_end(at);
        at = after_lambda ? after_lambda : at + 1;
    }
    return false;
}

static void describe_loop(const struct loop *loop, const struct items *setup, struct scope *scope)
{
    struct items *before =
        items_read(loop->before.text ? loop->before.text : "", setup->is_cpp, setup->variables);
    struct items *call = items_read(loop->call.text, setup->is_cpp, before->variables);
    g_autoptr(GString) text = g_string_new("");
    keep_variables(text, before, false);
    scope_set(scope, "keep_before", text->str);

    keep_variables(g_string_truncate(text, 0), call, false);
    scope_set(scope, "keep_call", text->str);
    guint count = call->all->len;
    bool has_value = count && item_is_expression(&g_array_index(call->all, struct item, count - 1));
    scope_set(scope, "keep_value", has_value ? ", CALLCOST_VALUE" : "");
    scope_set(scope, "returned", returns_value(call) ? "callcost::returned" : "void");

    g_autoptr(GHashTable) declared = g_hash_table_new(NULL, NULL);
    add_captured(g_string_truncate(text, 0), before, setup, declared);
    add_captured(text, call, setup, declared);
    scope_set(scope, "captured", text->str);
    items_free(call);
    items_free(before);
}

/* The first bracket without a partner; NULL also where conditionals may make it look so. */
static const struct token *stray_bracket(const struct items *setup)
{
    const struct token *outermost = NULL;
    int depth = 0;
    for (const struct token *at = &g_array_index(setup->tokens, struct token, 1); at->kind; at++) {
        if (nesting_of(at) != 0)
            return NULL;
        outermost = depth == 0 ? at : outermost;
        depth += token_is(at, "( [ {") - token_is(at, ") ] }");
        if (depth < 0)
            return at;
    }
    return depth > 0 ? outermost : NULL;
}

/* For such a bracket, a compiler would blame the generated code that follows. */
static char *refusal_of(const struct items *setup)
{
    const struct token *stray = stray_bracket(setup);
    return stray ? g_strdup_printf("\n#line %u\n#error this line has a %s without a partner\n",
                                   stray->line, token_text(stray))
                 : NULL;
}

/* A preprocessor's condition: whether the setup has a statement such as `init();` or `n = 1;`.
 * At file scope, C takes those for declarations, with no more than a warning. */
static void append_misread(GString *out, const struct items *setup)
{
    for (guint i = 0; i < setup->all->len; i++) {
        const struct item *item = &g_array_index(setup->all, struct item, i);
        const struct token *name = item->first, *after = name->next;
        if (item->kind == ITEM_STATEMENT && name->kind == TOKEN_WORD &&
            (token_is(after, "=") || (token_is(after, "(") && token_is(after->next, ";"))) &&
            !token_is(name, "asm __asm __asm__ _Static_assert"))
            g_string_append_printf(out, " || !defined %s", token_text(name));
    }
}

void c_family_describe(const struct unit *unit, bool is_cpp, struct scope *scope)
{
    g_autoptr(GHashTable) params = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) kept = g_string_new("");
    g_autoptr(GString) claims = g_string_new("");
    for (guint i = 0; unit->params && i < unit->params->len; i++) {
        const char *name = g_array_index(unit->params, struct param, i).name;
        g_hash_table_add(params, (char *)name);
        keep_variable(kept, name);
        c_setup_claim_name(claims, name);
    }
    scope_set(scope, "claim_params", claims->str);
    struct items *setup = items_read(unit->setup.text, is_cpp, params);
    keep_variables(kept, setup, true);
    scope_set(scope, "keep_setup", kept->str);
    g_autofree char *refusal = refusal_of(setup);
    g_autofree char *arranged = refusal ? NULL : c_setup_arrange(setup, unit->params);
    scope_set_number(scope, "unbalanced", refusal != NULL);
    g_autoptr(GString) misread = g_string_new("0");
    append_misread(misread, setup);
    scope_set(scope, "misread", misread->str);
    scope_set(scope, "arranged", refusal ? refusal : arranged);
    for (guint i = 0; i < unit->loops->len; i++)
        describe_loop(unit->loops->pdata[i], setup, scope->inner->pdata[i]);
    items_free(setup);
}

static void drop_last_comments(char *text)
{
    g_autoptr(GArray) tokens = text ? tokens_read(text) : NULL;
    const struct token *last =
        tokens ? &g_array_index(tokens, struct token, tokens->len - 3) : NULL;
    if (last && last->kind)
        text[last->start + last->length - text] = '\0';
}

void c_family_trim_calls(struct unit *unit)
{
    for (guint i = 0; i < unit->loops->len; i++) {
        struct loop *loop = unit->loops->pdata[i];
        drop_last_comments(loop->call.text);
        drop_last_comments(loop->before.text);
    }
}

bool c_family_add_library(const struct forms *forms, struct unit *unit)
{
    static const char line[] = "\n#include \"callcost_library.h\"";
    if (strstr(unit->imports->str, line))
        return false;
    g_string_append(unit->imports, line);
    /* The same lack may have made a form look wrong. */
    forms_begin_calls(forms, unit);
    return true;
}
