/* The probes of one build, grouped by their setups. */
#ifndef CALLCOST_COMPILE_UNITS_H
#define CALLCOST_COMPILE_UNITS_H

#include "catalog/probe.h"
#include "compile/template.h"

enum piece_kind { PIECE_SETUP, PIECE_BEFORE, PIECE_CALL };

/* A text of the user's. */
struct piece {
    enum piece_kind kind;
    char *text;
    unsigned form; /* which of its dialect's ways it is now written in */
};

/* A setup with the calls that share it. It runs once in a worker. */
struct unit {
    struct piece setup;
    const GArray *params; /* its probes' */
    GPtrArray *loops;     /* struct loop * */
    GString *imports;     /* what a dialect puts ahead of the setup */
};

/* A call, or a probe's separate answer, which is a loop that is run once. */
struct loop {
    struct piece call;
    struct piece before; /* its text is NULL where there is none */
    struct probe *probe; /* NULL in an answer */
};

/* Whether two probes of the user's have the same setup and parameters. */
bool probes_share_unit(const struct probe *a, const struct probe *b);

/* Groups probes into an array of struct unit *. Built-in probes get a unit each, so that loading
 * one runs nothing of another's. */
GPtrArray *units_new(const GPtrArray *probes);

/* Whether any of its texts passes the test. */
bool unit_has(const struct unit *unit, bool (*test)(const char *text, const char *wanted),
              const char *wanted);

/* Gives `scope` an inner scope for each unit, and those one for each loop, which is its subject. */
void units_describe(const GPtrArray *units, struct scope *scope);

#endif
