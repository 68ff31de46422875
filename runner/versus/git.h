/* Runs git so that it neither writes to the repository nor fetches. */
#ifndef CALLCOST_VERSUS_GIT_H
#define CALLCOST_VERSUS_GIT_H

#include "base/error.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What a hook is told of the repository that it was started in. */
#define GIT_PLACE_VARIABLES                                                                        \
    "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"

/* Each returns NULL, with git's complaint, where it fails. `env` may be NULL. */

/* Its output without the last line end. The caller frees it. */
char *git_line(const char *folder, const char *const *env, const char *const *words,
               GError **error);

/* The entries (char *) of a command that ends each with a zero byte, without a slash at their end.
 */
GPtrArray *git_list(const char *folder, const char *const *env, const char *const *words,
                    GError **error);

#endif
