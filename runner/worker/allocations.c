#include "worker/allocations.h"

#include <stdlib.h>

#if defined CALLCOST_COUNTS_ALLOCATIONS && defined __GLIBC__

#include <dlfcn.h>
#include <malloc.h>
#include <string.h>

/* A program's own malloc comes before any library's, even for the C library itself. These count,
 * and pass the request on to the function that would have had it. */

struct allocated {
    uint64_t count, bytes;
};

static _Thread_local struct allocated allocated;
static _Thread_local unsigned depth; /* one of them may be built on another */

/* False while dlsym itself asks for memory, which it can do without. */
static bool find_next(void *function, const char *name)
{
    static _Thread_local bool is_looking;
    if (is_looking)
        return false;
    is_looking = true;
    void *symbol = dlsym(RTLD_NEXT, name);
    is_looking = false;
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

static void note(bool is_granted, size_t bytes)
{
    if (--depth == 0 && is_granted) {
        allocated.count++;
        allocated.bytes += bytes;
    }
}

#define COUNTED(name, parameters, arguments, bytes)                                                \
    void *name parameters                                                                          \
    {                                                                                              \
        static __typeof__(name) *next;                                                             \
        if (!next && !find_next(&next, #name))                                                     \
            return NULL;                                                                           \
        depth++;                                                                                   \
        void *memory = next arguments;                                                             \
        note(memory != NULL, bytes);                                                               \
        return memory;                                                                             \
    }

COUNTED(malloc, (size_t size), (size), size)
COUNTED(calloc, (size_t count, size_t size), (count, size), (count * size))
COUNTED(realloc, (void *old, size_t size), (old, size), size)
COUNTED(reallocarray, (void *old, size_t count, size_t size), (old, count, size), (count * size))
COUNTED(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
COUNTED(memalign, (size_t alignment, size_t size), (alignment, size), size)
COUNTED(valloc, (size_t size), (size), size)
COUNTED(pvalloc, (size_t size), (size), size)

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    static __typeof__(posix_memalign) *next;
    if (!next)
        find_next(&next, "posix_memalign");
    depth++;
    int failure = next(memory, alignment, size);
    note(!failure, size);
    return failure;
}

static struct allocated of_calls, at_start;
static bool has_stopped;

static void start(void)
{
    at_start = allocated;
}

static void stop(void)
{
    of_calls.count += allocated.count - at_start.count;
    of_calls.bytes += allocated.bytes - at_start.bytes;
    has_stopped = true;
}

void allocations_count(const struct slot *slot, uint64_t calls, struct line *reply)
{
    of_calls = (struct allocated){0};
    has_stopped = false;
    start();
    slot_run_between(slot, calls, (struct bracket){start, stop});
    if (!has_stopped) /* the probe has no `before` */
        stop();
    line_add(reply, "ok");
    line_add_number(reply, of_calls.count);
    line_add_number(reply, of_calls.bytes);
}

#else

void allocations_count(const struct slot *slot, uint64_t calls, struct line *reply)
{
    (void)slot, (void)calls;
    line_add(reply, "skip");
    line_add(reply,
             "malloc is counted only in a worker process that loads glibc as a shared library");
}

#endif
