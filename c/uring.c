/* io_uring's own cost: operations that do nothing. A call is one operation. */
#include "fixture.h"
#include "kernel.h"
#include "loop.h"
#include "require.h"

#ifdef CALLCOST_LINUX
#if __has_include(<linux/io_uring.h>) && defined(SYS_io_uring_setup)
#include <linux/io_uring.h>
#include <sys/mman.h>

enum { DEPTH = 32, SUBMISSIONS = 0, COMPLETIONS, ENTRIES, MAPS };

struct ring {
    int descriptor;
    struct io_uring_params params;
    char *maps[MAPS];
    size_t sizes[MAPS];
    unsigned *tail, *done_head, *done_tail;
    struct io_uring_cqe *results;
    unsigned queued;
};

static inline unsigned *word_at(char *map, unsigned offset)
{
    return (void *)(map + offset);
}

/* Returns whether all that were queued have completed without an error. */
static inline bool enter(struct ring *ring)
{
    unsigned count = ring->queued;
    ring->queued = 0;
    bool done = syscall(SYS_io_uring_enter, ring->descriptor, count, count, IORING_ENTER_GETEVENTS,
                        NULL, 0UL) == (long)count;
    unsigned head = *ring->done_head;
    for (unsigned tail = __atomic_load_n(ring->done_tail, __ATOMIC_ACQUIRE); head != tail; head++)
        done &= succeeded(-ring->results[head & (ring->params.cq_entries - 1)].res);
    __atomic_store_n(ring->done_head, head, __ATOMIC_RELEASE);
    return done;
}

static inline bool submit(struct ring *ring, unsigned per_entry)
{
    struct io_uring_sqe *entries = (void *)ring->maps[ENTRIES];
    entries[*ring->tail % DEPTH] = (struct io_uring_sqe){.opcode = IORING_OP_NOP};
    __atomic_store_n(ring->tail, *ring->tail + 1, __ATOMIC_RELEASE);
    return ++ring->queued < per_entry || enter(ring);
}

static const char *open_ring(void *data)
{
    static const off_t offsets[MAPS] = {IORING_OFF_SQ_RING, IORING_OFF_CQ_RING, IORING_OFF_SQES};
    struct ring *ring = data;
    const struct io_uring_params *params = &ring->params;
    ring->descriptor = (int)syscall(SYS_io_uring_setup, DEPTH, &ring->params);
    if (ring->descriptor < 0)
        return require(false, "there is no io_uring here: io_uring_setup");
    ring->sizes[SUBMISSIONS] = params->sq_off.array + DEPTH * sizeof(unsigned);
    ring->sizes[COMPLETIONS] = params->cq_off.cqes + params->cq_entries * sizeof *ring->results;
    ring->sizes[ENTRIES] = DEPTH * sizeof(struct io_uring_sqe);
    for (int i = 0; i < MAPS; i++) {
        char *map = mmap(NULL, ring->sizes[i], PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                         ring->descriptor, offsets[i]);
        if (map == MAP_FAILED)
            return require(false, "mapping an io_uring");
        ring->maps[i] = map;
    }
    ring->tail = word_at(ring->maps[SUBMISSIONS], params->sq_off.tail);
    ring->done_head = word_at(ring->maps[COMPLETIONS], params->cq_off.head);
    ring->done_tail = word_at(ring->maps[COMPLETIONS], params->cq_off.tail);
    ring->results = (void *)(ring->maps[COMPLETIONS] + params->cq_off.cqes);
    for (unsigned i = 0; i < DEPTH; i++)
        word_at(ring->maps[SUBMISSIONS], params->sq_off.array)[i] = i;
    return require(submit(ring, 1), "io_uring_enter");
}

static void close_ring(void *data)
{
    struct ring *ring = data;
    for (int i = 0; i < MAPS; i++)
        if (ring->maps[i])
            munmap(ring->maps[i], ring->sizes[i]);
    close_all(&ring->descriptor, 1);
}

FIXTURE(ring, struct ring, open_ring, close_ring)
PROBE_WITH(single, struct ring *own = ring(), must(submit(own, 1), "io_uring_enter"))
PROBE_WITH(batched, struct ring *own = ring(), must(submit(own, DEPTH), "io_uring_enter"))
#else
static const char *ring_setup(void **state)
{
    (void)state;
    return "the worker was built without the kernel's header for io_uring";
}

PROBE(single, 0)
PROBE(batched, 0)
#endif

static const struct callcost_probe rows[] = {
    ROW("uring/c", "a NOP, 1 for each entry", single, ring_setup),
    ROW("uring/c/32", "a NOP, 32 for each entry", batched, ring_setup),
};
TOPIC(uring, rows);
#endif
