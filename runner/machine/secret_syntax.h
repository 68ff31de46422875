/* Secrets that give themselves away by how they are written: --token T, PASSWORD=x, u:pw@host. */
#ifndef CALLCOST_MACHINE_SECRET_SYNTAX_H
#define CALLCOST_MACHINE_SECRET_SYNTAX_H

#include <glib.h>
#include <stdbool.h>

struct secret_span {
    size_t start, end;
    size_t core; /* where the part begins that is secret anywhere else too; `end` for none */
};

/* Each returns struct secret_span, in order and apart. In source code, only what stands in quotes
 * is a value. */
GArray *secret_spans_in_text(const char *text, bool is_code);
/* In one word of a command. `previous` is NULL for the first. */
GArray *secret_spans_in_word(const char *previous, const char *word);

/* Whether that is the name of a variable for a password, token, secret or key. */
bool secret_variable_name(const char *name);

/* Whether a value may as well be an ordinary word, like `test` or `postgres`. */
bool secret_is_plain_word(const char *value);

/* The length of what leads a token in an Authorization header, such as "Bearer ", or 0. */
size_t secret_scheme_length(const char *value);

/* The quote that is open in source code after the character at `at`, or 0. */
char secret_quote_after(const char *text, const char *at, char open);

#endif
