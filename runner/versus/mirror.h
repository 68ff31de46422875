/* Keeps a copy of a file or a folder up to date. */
#ifndef CALLCOST_VERSUS_MIRROR_H
#define CALLCOST_VERSUS_MIRROR_H

#include "base/fence.h"

enum mirror_kind {
    /* Compared by content, and as new as a checkout's where it changed, so that builds notice. */
    MIRROR_SOURCES,
    /* Compared by size and times, which it keeps. Its scripts are led to the copy. */
    MIRROR_INSTALLED,
};

/* Makes `copy` what `source` is, and removes it where that is missing. Its folder has to exist. The
 * fence's first swap is the working tree's. */
bool mirror(const struct fence *fence, const char *source, const char *copy, enum mirror_kind kind,
            GError **error);

/* Makes `copy` a link that leads where one at `source` to that target does, but into no original.
 */
bool mirror_link(const struct fence *fence, const char *target, const char *source,
                 const char *copy);

#endif
