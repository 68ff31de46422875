/* The templates of a runtime.yml: text with $name or ${name|filter} in it. A name in capitals is
 * an environment variable; an unknown one stays. tests/fixtures/guests/bash/ is an example.
 *
 * The keys:
 *   files          the files to write. One with $unit in its name is written for each unit
 *   define         named templates. Calls can have parameters if `param` declares one from $name
 *                  and $value. `check_param` should fail with $cause unless it still has that value
 *   build          tools to run on the files, whose paths are $sources. With any, the user's calls
 *                  are built anew in each run
 *   load, explain  as `load` and `loop` in a reply (compiler.h)
 *
 * A unit has the names $unit, $setup, $params and $check_params. A call has $call, $number and
 * $answer.
 *
 * The filters:
 *   ${name|each}   a defined template once for each unit, or within a unit once for each call
 *   ${name|file}   the text of that file in the runtime's folder
 *   ${name|words}  any number of arguments, split at spaces outside quotes
 *   ${name|json}   the text, escaped for a JSON string */
#ifndef CALLCOST_COMPILE_TEMPLATE_H
#define CALLCOST_COMPILE_TEMPLATE_H

#include "base/fence.h"

/* What names stand for. A name that a scope lacks is looked up in the one around it. */
struct scope {
    const struct scope *outer;
    GHashTable *values;    /* text that is inserted as it is, so a user's text stays untouched */
    GHashTable *lists;     /* GPtrArray of text: spliced into argument lists */
    GHashTable *templates; /* text that is expanded in turn */
    char **environment;    /* or NULL for the outer one's */
    const struct fence *fence; /* around the tools that run in it; an inner scope inherits it */
    GPtrArray *inner;          /* the scopes that ${name|each} goes through */
    void *subject;             /* for the owner's use */
};

/* A named template. An array of them ends with a NULL name. */
struct definition {
    const char *name, *text;
};

/* Where a value landed in the output; or, without a name, one turn of ${name|each}. */
struct mark {
    const struct scope *scope;
    const char *name;
    size_t start, end;
};

struct scope *scope_new(const struct scope *outer);
/* A new scope in outer->inner, which owns it. */
struct scope *scope_add_inner(struct scope *outer);
void scope_free(struct scope *scope);

void scope_set(struct scope *scope, const char *name, const char *value);
void scope_set_number(struct scope *scope, const char *name, unsigned number);
/* These keep the pointers to the name and the text. `all` may be NULL. */
void scope_define(struct scope *scope, const char *name, const char *template);
void scope_define_all(struct scope *scope, const struct definition *all);
/* A NULL item only makes sure that the list exists. */
void scope_append(struct scope *scope, const char *list, const char *item);
/* Adds NAME=VALUE assignments, which may be NULL, to the environment that the scope sees. */
void scope_set_variables(struct scope *scope, char *const *assignments);

/* A value or an environment variable; NULL when there is none. */
const char *scope_value(const struct scope *scope, const char *name);
char **scope_environment(const struct scope *scope);

/* The caller frees the result. `marks`, an array of struct mark, may be NULL. */
char *template_expand(const struct scope *scope, const char *template, GArray *marks);

/* An item that is only a list's name, or only ${name|words}, becomes any number of items. */
char **template_expand_list(const struct scope *scope, char *const *templates);

#endif
