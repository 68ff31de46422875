/* A copy of the project in the cache, with copies of what the working tree has installed. Whatever
 * runs in it does so within its fence. */
#ifndef CALLCOST_VERSUS_COPY_H
#define CALLCOST_VERSUS_COPY_H

#include "base/fence.h"
#include "compile/build_cache.h"
#include "versus/repository.h"

struct copy {
    const struct repository *repository;
    char *place; /* its entry in the cache */
    char *root;  /* what stands for the top of the working tree */
    struct fence *fence;
    GPtrArray *sources, *installed; /* char *: files, and folders of dependencies, from the top */
    GHashTable *shared;             /* names of other files that it has from the working tree */
    struct timespec renewed;        /* by copy_renew_times(); or 0 */
    bool is_filled;
    int lock;
};

/* An empty one, for a commit or for the working tree. It is this run's alone until it is freed,
 * which must be before the cache is. */
struct copy *copy_new(const struct repository *repository, struct build_cache *cache,
                      bool is_revision, GError **error);
void copy_free(void *copy);

/* With a commit, or with NULL the working tree without what git ignores. Nothing that an earlier
 * run left there stays. */
bool copy_fill(struct copy *copy, const char *commit, GError **error);

/* Once, makes all sources equally new, so that no build of the working tree passes for theirs. */
void copy_renew_times(struct copy *copy);

/* Adds the untracked folder at that real path, or around it, as one of dependencies. One that the
 * copy has is left as it is. Before copy_fill(), it is only noted, and so lasts from run to run. */
bool copy_add_installed(struct copy *copy, const char *path, GError **error);
/* Whether a name from the top is within such a folder. */
bool copy_has_installed(const struct copy *copy, const char *name);

/* Adds a file of the working tree, named from the top. Returns whether it was added. */
bool copy_take(const struct copy *copy, const char *name, bool replaces);
/* Likewise, and notes it among the shared ones. */
bool copy_share(struct copy *copy, const char *name, bool replaces);

/* The folder that stands for one of the working tree, made if need be; interned. */
const char *copy_folder_for(const struct copy *copy, const char *folder);

bool is_python_environment(const char *folder);

#endif
