/* A copy of the user's repository in the cache, with the dependencies that its working tree has
 * installed. */
#ifndef CALLCOST_COMPILE_PROJECT_COPY_H
#define CALLCOST_COMPILE_PROJECT_COPY_H

#include "compile/build_cache.h"

struct project_copy {
    char *top;            /* of the working tree */
    char *root;           /* what stands for that in the copy */
    char *notes;          /* a folder for what is callcost's own */
    GPtrArray *borrowed;  /* char *: by project_copy_borrow() */
    GHashTable *replaced; /* names: by pins_take_trees() and project_copy_lend() */
    bool is_built;        /* by the user's command */
    int lock;
};

/* Of a commit, or with NULL of the working tree without what git ignores. It is this run's alone
 * until it is freed, which must be before the cache is. */
struct project_copy *project_copy_new(struct build_cache *cache, const char *top,
                                      const char *commit, GError **error);
void project_copy_free(void *copy);

/* Adds the Python modules that git ignores among the tracked ones. An editable install writes such
 * files, as with the package's version, and nothing imports without them. */
bool project_copy_borrow(struct project_copy *copy, GError **error);

/* Adds a file of the working tree, named from the top, unless the copy has its own. Returns whether
 * the copy has the working tree's. */
bool project_copy_lend(struct project_copy *copy, const char *name);

/* Whether an absolute path is of the working tree's own files, and of no installed dependency. */
bool project_copy_replaces(const struct project_copy *copy, const char *path);

/* The text, with the copy's path for each such path in it. The caller frees it. */
char *project_copy_translate(const struct project_copy *copy, const char *text);

/* The assignments that lead a process with this environment to the copy. The caller frees them. */
char **project_copy_variables(const struct project_copy *copy, char **environment);

#endif
