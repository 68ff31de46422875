/* Keeps a process away from some of the user's folders, and leads it to stand-ins for them. */
#ifndef CALLCOST_BASE_FENCE_H
#define CALLCOST_BASE_FENCE_H

#include "base/error.h"

enum fence_kind {
    FENCE_NONE,     /* only the names that pass through fence_relocate() lead to the stand-ins */
    FENCE_LANDLOCK, /* and the originals' files can't be opened by any other */
    FENCE_MOUNTS,   /* every name leads to the stand-ins */
};

struct folder_pair {
    const char *original, *stand_in;
};

/* Paths are real ones, and interned. */
struct fence {
    enum fence_kind kind;
    GArray *swaps; /* struct folder_pair */
    GArray *views; /* likewise: with mounts, the original is seen there too, read-only */
    /* char *: folders that stay themselves, even inside an original. The innermost one counts, and
     * of two that are the same, the writable one. */
    GPtrArray *read_only, *writable;
    bool may_read_originals;
};

/* The best kind that this system allows. It is tried in a child, on that folder. */
enum fence_kind fence_best_kind(const char *folder);

struct fence *fence_new(enum fence_kind kind);
void fence_free(struct fence *fence);

/* For a child, before its exec. Accepts NULL. Sets errno where it fails. */
bool fence_enter(const struct fence *fence);

/* Whether a real path is within an original. */
bool fence_keeps_out(const struct fence *fence, const char *path);

/* Whether a real path is in one of the read-only folders. */
bool fence_is_read_only(const struct fence *fence, const char *path);

/* The text, in which each absolute path into an original, also through a symbolic link, names the
 * stand-in. Both accept NULL for the fence. The caller frees the result. */
char *fence_relocate(const struct fence *fence, const char *text);
char **fence_relocate_all(const struct fence *fence, char *const *texts);

#endif
