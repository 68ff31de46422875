/* Which of a runtime's forms a piece of text is written in. */
#include "compile/generator.h"

static bool choose_form(struct piece *piece, guint from)
{
    for (guint i = from; i < piece->forms->len; i++) {
        const struct form *form = piece->forms->pdata[i];
        if (!form->unless || !g_regex_match(form->unless, piece->code, 0, NULL)) {
            piece->form = i;
            return true;
        }
    }
    return false;
}

void piece_first_form(struct piece *piece)
{
    choose_form(piece, 0);
}

bool piece_next_form(struct piece *piece)
{
    return choose_form(piece, piece->form + 1);
}
