/* What a build leaves in its folder. compiler.h has the format. */
#ifndef CALLCOST_COMPILE_REPLY_H
#define CALLCOST_COMPILE_REPLY_H

#include "base/error.h"
#include "compile/units.h"

#define REPLY_FILE "reply.json"

/* How the worker loads one call. */
struct reply_call {
    char **load;
    char *loop;     /* for --explain */
    GArray *places; /* struct text_place, with those of its setup */
};

struct reply {
    GPtrArray *errors; /* struct diagnostic *; where there are any, nothing was built */
    char **start;
    GArray *calls; /* struct reply_call, for the loops of all units in order */
    char *root;    /* the folder that the project's files are named from, or NULL */
    bool reusable;
};

/* The reply in a build's folder, which has to fit the units. */
struct reply *reply_read(const char *folder, const GPtrArray *units, GError **error);
void reply_free(struct reply *reply);

#endif
