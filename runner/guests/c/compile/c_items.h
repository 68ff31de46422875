/* Tells the declarations of a C or C++ text from its statements, by their shape alone. It judges
 * nothing: what is wrong is left for the compiler to say. */
#ifndef CALLCOST_GUESTS_C_COMPILE_C_ITEMS_H
#define CALLCOST_GUESTS_C_COMPILE_C_ITEMS_H

#include "guests/c/compile/c_tokens.h"

enum item_kind {
    ITEM_STATEMENT,  /* or a part of one, such as an `else` */
    ITEM_VARIABLES,  /* a declaration that defines some */
    ITEM_DEFINITION, /* anything else that stands at file scope, such as a directive or a type */
};

/* Every `end` is the first token that doesn't belong. */
struct declarator {
    const struct token *first, *end;
    const struct token *name;  /* or the bracket of a structured binding */
    const struct token *value; /* the =, ( or { that starts its initializer; or the end */
};

struct item {
    enum item_kind kind;
    const struct token *first, *end;
    GArray *declarators; /* struct declarator, of its variables */
    /* Such as `M_PI * r` or `ALIGN(size)`, whose first name only the compiler knows. */
    bool may_be_expression;
};

struct items {
    bool is_cpp;
    GArray *tokens;
    GArray *all;           /* struct item */
    GHashTable *variables; /* the interned names of theirs, and of those that were known */
};

/* `known` has the names of the variables that the text can already use. */
struct items *items_read(const char *text, bool is_cpp, GHashTable *known);
void items_free(struct items *items);

/* Whether the token is a name by itself, and not that of a member. */
bool is_plain_name(const struct token *token);
bool names_variable(const struct items *items, const struct token *token);

/* Whether it may be an expression, and so have a value. */
bool item_is_expression(const struct item *item);

#endif
