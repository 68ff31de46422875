/* The files that Git LFS keeps, without git-lfs, which would download them into the repository. */
#ifndef CALLCOST_VERSUS_LFS_H
#define CALLCOST_VERSUS_LFS_H

#include "base/error.h"

/* Gives each pointer in a checkout its content, unless the working tree has only a pointer too.
 * `env` leads git to the checkout. Fails where the tree has a file whose earlier content is
 * missing.
 */
bool lfs_fill(const char *top, const char *commit, const char *folder, const char *const *env,
              GError **error);

#endif
