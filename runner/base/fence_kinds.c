#include "base/fence_kinds.h"

#include "base/intern.h"
#include "base/process.h"

#include <sys/resource.h>
#include <unistd.h>

bool fence_enter(const struct fence *fence)
{
    if (!fence || fence->kind == FENCE_NONE)
        return true;
    return fence->kind == FENCE_MOUNTS ? fence_enter_mounts(fence) : fence_enter_landlock(fence);
}

static bool works(enum fence_kind kind, const char *folder)
{
    struct fence *fence = fence_new(kind);
    g_ptr_array_add(fence->read_only, (char *)intern(folder));
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* a filter may kill for the attempt */
        _exit(!fence_enter(fence));
    }
    fence_free(fence);
    return process_wait(child) == 0;
}

enum fence_kind fence_best_kind(const char *folder)
{
    return works(FENCE_MOUNTS, folder)     ? FENCE_MOUNTS
           : works(FENCE_LANDLOCK, folder) ? FENCE_LANDLOCK
                                           : FENCE_NONE;
}
