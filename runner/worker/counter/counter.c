/* callcost-malloc.so, which is preloaded into a worker that is never timed. Its functions count,
 * and pass each request on to the function that would have had it. */
#include "worker/counter/counts.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REPLIES = 4 };

static struct malloc_counts *counts;
static int replies = REPLIES;
static bool has_replied;
static _Thread_local enum { OTHER, CALLING, PAUSED } role;
static _Thread_local unsigned depth; /* one allocator may be built on another */

static void stop_counting(void)
{
    counts = NULL;
}

__attribute__((constructor)) static void start_counting(void)
{
    const char *path = getenv(MALLOC_COUNTS_VARIABLE);
    int file = path && fcntl(REPLIES, F_GETFD) >= 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    void *shared = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (shared == MAP_FAILED)
        return;
    pthread_atfork(NULL, NULL, stop_counting);
    role = CALLING;
    counts = shared;
    counts->is_loaded = true;
}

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

static bool is_line(const void *text, size_t length, const char *line)
{
    return length == strlen(line) && memcmp(text, line, length) == 0;
}

/* Java's worker has to open the pipe anew. */
static bool is_like_replies(int fd)
{
    struct stat one, other;
    return fstat(fd, &one) == 0 && fstat(REPLIES, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

/* A child may have another libc, or a sanitizer, and then can't start with this library. Only the
 * worker itself can drop it, since a wrapper has to pass it on. */
static void spare_children(void)
{
    char *list = getenv("LD_PRELOAD");
    char *own = list ? strstr(list, MALLOC_COUNTER) : NULL;
    if (!own)
        return;
    const char *rest = own + strlen(MALLOC_COUNTER);
    rest += *rest == ':';
    while (own > list && own[-1] != ':' && own[-1] != ' ')
        own--;
    memmove(own, rest, strlen(rest) + 1);
}

/* The worker's replies tell which thread makes the calls, and when. */
ssize_t write(int fd, const void *text, size_t length)
{
    static __typeof__(write) *next;
    if (!next)
        find_next(&next, "write");
    if (counts && !has_replied && is_like_replies(fd)) {
        has_replied = true;
        spare_children();
    }
    if (counts && is_line(text, length, "begin\n") && fd != replies && is_like_replies(fd))
        replies = fd;
    if (counts && fd == replies) {
        bool starts = is_line(text, length, counts->has_before ? "resume\n" : "begin\n");
        role = starts ? CALLING : PAUSED;
        counts->saw_markers |= starts;
    }
    return next(fd, text, length);
}

/* `old_bytes` are those of a block that was resized, if only its growth counts. */
static void note(bool is_granted, size_t bytes, size_t old_bytes)
{
    if (--depth > 0 || !is_granted || !counts || role == PAUSED)
        return;
    struct malloc_sums *sums = role == CALLING ? &counts->own : &counts->others;
    sums->blocks += old_bytes == 0;
    sums->bytes += bytes > old_bytes ? bytes - old_bytes : 0;
}

#define COUNTED(name, parameters, arguments, bytes, old)                                           \
    void *name parameters                                                                          \
    {                                                                                              \
        static __typeof__(name) *next;                                                             \
        if (!next && !find_next(&next, #name))                                                     \
            return NULL;                                                                           \
        size_t old_bytes = (old) && counts && counts->counts_growth ? malloc_usable_size(old) : 0; \
        depth++;                                                                                   \
        void *memory = next arguments;                                                             \
        note(memory != NULL, bytes, old_bytes);                                                    \
        return memory;                                                                             \
    }

void *pvalloc(size_t size); /* which musl lacks */

COUNTED(malloc, (size_t size), (size), size, NULL)
COUNTED(calloc, (size_t count, size_t size), (count, size), (count * size), NULL)
COUNTED(realloc, (void *old, size_t size), (old, size), size, old)
COUNTED(reallocarray, (void *old, size_t count, size_t size), (old, count, size), (count * size),
        old)
COUNTED(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size, NULL)
COUNTED(memalign, (size_t alignment, size_t size), (alignment, size), size, NULL)
COUNTED(valloc, (size_t size), (size), size, NULL)
COUNTED(pvalloc, (size_t size), (size), size, NULL)

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    static __typeof__(posix_memalign) *next;
    if (!next)
        find_next(&next, "posix_memalign");
    depth++;
    int failure = next(memory, alignment, size);
    note(!failure, size, 0);
    return failure;
}

/* A runtime that counts its own blocks can put these in front of its allocator, so that they don't
 * count here again. The layout is that of Python's PyMemAllocatorEx. */
struct allocator {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void *(*allocate_zeros)(void *context, size_t count, size_t size);
    void *(*resize)(void *context, void *old, size_t size);
    void (*release)(void *context, void *block);
};

#define UNCOUNTED(name, parameters, ...)                                                           \
    static void *name parameters                                                                   \
    {                                                                                              \
        const struct allocator *inner = context;                                                   \
        depth++;                                                                                   \
        void *memory = inner->name(inner->context, __VA_ARGS__);                                   \
        depth--;                                                                                   \
        return memory;                                                                             \
    }

UNCOUNTED(allocate, (void *context, size_t size), size)
UNCOUNTED(allocate_zeros, (void *context, size_t count, size_t size), count, size)
UNCOUNTED(resize, (void *context, void *old, size_t size), old, size)

static void release(void *context, void *block)
{
    const struct allocator *inner = context;
    inner->release(inner->context, block);
}

/* Its context is to be the allocator behind it. */
const struct allocator callcost_uncounted = {NULL, allocate, allocate_zeros, resize, release};
