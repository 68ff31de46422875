/* What callcost asks of git. Nothing here writes to the repository, its index or its working tree.
 */
#ifndef CALLCOST_COMPILE_REPOSITORY_H
#define CALLCOST_COMPILE_REPOSITORY_H

#include "base/error.h"

/* The top of the working tree that holds the folder. The caller frees it, like all else here. */
char *repository_top(const char *folder, GError **error);

/* The commit's full name. An error has the remedy. */
char *repository_commit(const char *top, const char *revision, GError **error);

/* Paths (char *) from the top. A folder of which git tracks nothing stands for all in it. */
GPtrArray *repository_untracked(const char *top, GError **error);
/* Those of them that git ignores. */
GPtrArray *repository_ignored(const char *top, GError **error);
/* Likewise, what a commit of everything would have. */
GPtrArray *repository_unignored(const char *top, GError **error);

/* Makes `folder` hold the commit and its submodules, and nothing else but the paths (char *) of
 * `spared`. Files that are right already keep their times, by an index that is kept in `notes`. */
bool repository_export(const char *top, const char *commit, const char *folder, const char *notes,
                       const GPtrArray *spared, GError **error);

#endif
