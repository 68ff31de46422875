/* The user's repository and working tree, as git sees them. Nothing here writes to either. */
#ifndef CALLCOST_VERSUS_REPOSITORY_H
#define CALLCOST_VERSUS_REPOSITORY_H

#include "base/error.h"

/* The lists have paths (char *) from the top, also within submodules. */
struct repository {
    char *top, *git_folder; /* real paths; the latter is common to all working trees */
    GPtrArray *unignored;   /* what a commit of everything would have */
    /* In these two, a folder of which git tracks nothing stands for all in it. */
    GPtrArray *untracked, *ignored;
};

/* The one that holds the folder. */
struct repository *repository_open(const char *folder, GError **error);
void repository_free(struct repository *repository);

/* The commit's full name, which the caller frees. An error has the remedy. */
char *repository_commit(const struct repository *repository, const char *revision, GError **error);

/* Of a working tree, which may be a submodule's. The caller frees it. */
char *repository_git_folder(const char *top, GError **error);

/* Whether a line of `git ls-files --stage` is a submodule that is checked out below `top`. */
bool repository_has_submodule(const char *top, const char *entry);

#endif
