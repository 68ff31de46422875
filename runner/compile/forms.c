#include "compile/forms.h"

#include <string.h>

enum { MOST_FORMS = 8 };

static bool choose(const struct forms *forms, struct piece *piece, unsigned from)
{
    for (unsigned form = from; piece->text && form < MOST_FORMS; form++) {
        if (forms->suits(piece, form)) {
            piece->form = form;
            return true;
        }
    }
    return false;
}

void forms_begin_calls(const struct forms *forms, struct unit *unit)
{
    for (guint i = 0; i < unit->loops->len; i++)
        choose(forms, &((struct loop *)unit->loops->pdata[i])->call, 0);
}

void forms_begin(const struct forms *forms, struct unit *unit)
{
    choose(forms, &unit->setup, 0);
    for (guint i = 0; i < unit->loops->len; i++)
        choose(forms, &((struct loop *)unit->loops->pdata[i])->before, 0);
    forms_begin_calls(forms, unit);
}

/* A `before` that has run out of forms may still need another of its call's. */
static bool advance(const struct forms *forms, const struct diagnostic *diagnostic)
{
    struct piece *piece = diagnostic->piece;
    struct piece *before =
        g_strcmp0(diagnostic->text_of, "before") == 0 ? &((struct loop *)piece)->before : NULL;
    return (before && choose(forms, before, before->form + 1)) ||
           choose(forms, piece, piece->form + 1);
}

/* A syntax error may cause further ones in other calls, so only the first of those is believed. */
bool forms_advance(const struct forms *forms, const GPtrArray *diagnostics)
{
    g_autoptr(GHashTable) blamed = g_hash_table_new(NULL, NULL);
    bool changed = false;
    for (guint i = 0; i < diagnostics->len; i++) {
        const struct diagnostic *diagnostic = diagnostics->pdata[i];
        const char *text = diagnostic->text->str;
        if (diagnostic->piece &&
            (text_matches(text, forms->no_value) ||
             (i == 0 && text_matches(text, forms->wrong_form))) &&
            g_hash_table_add(blamed, diagnostic->piece))
            changed |= advance(forms, diagnostic);
    }
    return changed;
}

void form_drop_semicolon(struct scope *scope)
{
    const char *call = scope_value(scope, "call");
    g_autofree char *bare = g_strndup(call, strlen(call) - g_str_has_suffix(call, ";"));
    scope_set(scope, "call", bare);
}
