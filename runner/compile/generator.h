/* The one generator: turns setups and calls into source files, by a runtime's templates. */
#ifndef CALLCOST_COMPILE_GENERATOR_H
#define CALLCOST_COMPILE_GENERATOR_H

#include "catalog/probe.h"
#include "compile/runtime.h"
#include "compile/template.h"

/* A text of the user's, and the form that it is now written in. */
struct piece {
    char *text;
    char *code; /* the same without what literals and comments hold */
    const GPtrArray *forms;
    guint form;
};

/* A setup with the calls that share it. It becomes one source file, and runs once in a worker. */
struct unit {
    struct piece setup;      /* without its imports */
    char *hoisted, *imports; /* the user's own imports, on their lines; and those added */
    const GArray *params;    /* its probes' */
    enum dialect dialect;    /* its runtime's */
    GPtrArray *loops;        /* struct loop * */
};

/* A call, or a probe's separate answer, which is a loop that is run once. */
struct loop {
    struct piece call;
    struct piece before; /* its text is NULL where there is none */
    struct probe *probe; /* NULL in an answer */
};

/* Lines of a generated file, from 1, that belong to a piece. */
struct span {
    struct piece *piece; /* a setup or a call, which also stands for its `before` */
    const char *name; /* "call", "before" or "setup"; NULL for the generated lines around a call */
    unsigned first, last;
};

struct source {
    char *name, *text; /* the name is relative to the build's folder */
    GArray *spans;     /* struct span; the user's text comes before the lines around it */
};

/* Whether two probes of the user's have the same setup and parameters. */
bool probes_share_unit(const struct probe *a, const struct probe *b);

/* Groups probes into an array of struct unit *. Built-in probes get a unit each, so that loading
 * one runs nothing of another's. */
GPtrArray *units_new(const struct runtime *runtime, const GPtrArray *probes);

/* Every piece of the units, in order. */
GPtrArray *units_pieces(const GPtrArray *units);

void piece_first_form(struct piece *piece);
/* Moves on to the next form that suits the text. False when there is none. */
bool piece_next_form(struct piece *piece);

/* Gives `scope` an inner scope for each unit, and those one for each loop, which is its subject. */
void units_describe(const GPtrArray *units, struct scope *scope);

/* An array of struct source *: the recipe's files, for a scope that describes units. */
GPtrArray *sources_generate(const struct recipe *recipe, const struct scope *scope);

#endif
