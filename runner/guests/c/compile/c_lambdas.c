#include "guests/c/compile/c_lambdas.h"

const struct token *lambda_end(const struct token *at)
{
    bool is_subscript = (at[-1].kind == TOKEN_WORD && !token_is(at - 1, "return")) ||
                        at[-1].kind == TOKEN_LITERAL || token_is(at - 1, ") ] > [");
    if (!token_is(at, "[") || is_subscript || token_is(at + 1, "["))
        return NULL;
    while (at->kind && !token_is(at, "{ ; = ) ] }"))
        at = at->next;
    return token_is(at, "{") ? at->next : NULL;
}

const struct token *capturing_lambda_end(const struct token *at)
{
    return token_is(at + 1, "]") ? NULL : lambda_end(at);
}

void declare_captured(GString *out, const struct token *first, const struct token *end,
                      GHashTable *variables, GHashTable *declared)
{
    const struct token *inside_until = first;
    for (const struct token *at = first; at < end; at++) {
        const struct token *found = at < inside_until ? NULL : capturing_lambda_end(at);
        inside_until = found ? found : inside_until;
        const char *name = at < inside_until && is_plain_name(at) ? token_text(at) : NULL;
        if (name && g_hash_table_contains(variables, name) &&
            g_hash_table_add(declared, (char *)name))
            g_string_append_printf(out, "CALLCOST_LOCAL(%s); ", name);
    }
}
