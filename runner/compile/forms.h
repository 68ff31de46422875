/* Whether a text is an expression or statements may be known only to the compiler. So a dialect has
 * several forms to write it in, and tries those that suit it in turn. */
#ifndef CALLCOST_COMPILE_FORMS_H
#define CALLCOST_COMPILE_FORMS_H

#include "compile/diagnostics.h"

struct forms {
    /* Forms are numbered from 0. It is also asked about numbers beyond the last. */
    bool (*suits)(const struct piece *piece, unsigned form);
    /* Patterns for errors that lead to the next form: as the first error, and as any. */
    const char *wrong_form, *no_value;
};

/* Gives each text of the unit, or only each call, the first form that suits it. */
void forms_begin(const struct forms *forms, struct unit *unit);
void forms_begin_calls(const struct forms *forms, struct unit *unit);

/* Moves the texts that the errors blame on to their next forms. False when none has one. */
bool forms_advance(const struct forms *forms, const GPtrArray *diagnostics);

/* Takes the semicolon off the end of the scope's $call, for a form that uses its value. */
void form_drop_semicolon(struct scope *scope);

#endif
