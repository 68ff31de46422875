/* Builds from templates: writes the files, runs the tools, and leaves the reply. */
#ifndef CALLCOST_COMPILE_RECIPE_H
#define CALLCOST_COMPILE_RECIPE_H

#include "compile/attempt.h"

/* Its texts are templates. Only `files`, `build` and `load` can't be NULL. */
struct recipe {
    const struct definition *define, *files;
    /* Add what depends on the text or its form to the scope of a unit, and then of each loop. */
    void (*describe_unit)(const struct unit *unit, struct scope *scope);
    void (*describe_loop)(const struct loop *loop, struct scope *scope);
    bool (*build)(struct attempt *attempt, struct scope *scope);
    struct error_patterns errors;
    /* Changes the units after a build that failed. False when no other try would do better. */
    bool (*repair)(struct attempt *attempt, const GPtrArray *diagnostics);
    char **load;
    const char *explain;
    bool blames_loop; /* the tool may put a call's code on the generated lines below it */
};

/* When it returns false, the attempt has a problem. */
bool recipe_follow(const struct recipe *recipe, struct attempt *attempt);

#endif
