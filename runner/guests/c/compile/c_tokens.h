/* C or C++ text as tokens, before any preprocessing. */
#ifndef CALLCOST_GUESTS_C_COMPILE_C_TOKENS_H
#define CALLCOST_GUESTS_C_COMPILE_C_TOKENS_H

#include <glib.h>
#include <stdbool.h>

/* A directive is one token, and two of kind TOKEN_END stand behind the last. */
enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_LITERAL, TOKEN_MARK, TOKEN_DIRECTIVE };

struct token {
    enum token_kind kind;
    const char *start;
    unsigned length;
    unsigned line, column;    /* from 1, and from 0 in bytes */
    const struct token *next; /* past the partner of an opening bracket; the end's is itself */
};

/* An array of struct token that points into the text. One of kind TOKEN_END also comes first, so
 * that every token has neighbours. */
GArray *tokens_read(const char *text);

/* Whether it is one of the choices, which have spaces between them. */
bool token_is(const struct token *token, const char *choices);

/* Interned. */
const char *token_text(const struct token *token);

#endif
