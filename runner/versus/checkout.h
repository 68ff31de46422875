/* Writes a commit's files into a folder, from what the repository has at hand. */
#ifndef CALLCOST_VERSUS_CHECKOUT_H
#define CALLCOST_VERSUS_CHECKOUT_H

#include "base/error.h"

/* With the submodules that the working tree at `top` has. Appends the files' paths from `folder` to
 * `names`. Files that are right already keep their times, by an index that is kept in `indexes`.
 * Where an object is missing, the error says how to fetch it. */
bool checkout(const char *top, const char *commit, const char *folder, const char *indexes,
              GPtrArray *names, GError **error);

#endif
