/* Memory is handed back to the kernel and fetched again, and each of its pages faults anew. */
#include "findings/kind.h"

#include <math.h>

/* Linux's numbers, which are the same on x86 and Arm. */
enum { PROT_WRITABLE = 2, FIXED = 0x10, ANONYMOUS = 0x20, FOR_STACK = 0x20000, DONT_NEED = 4 };
enum { REMEMBERED = 16, PAGE_BYTES = 4096 };

struct block {
    uint64_t address, size;
    bool is_returned;
    struct saving return_cost;
};

struct heap {
    struct block blocks[REMEMBERED];
    unsigned next;
    uint64_t end, highest_end; /* of what brk gives */
};

/* What a thread has fetched again since it last handed anything back. */
struct refetch {
    const struct raw_site *site;
    double bytes, faults;
    uint64_t advised_at, advised_size;
};

static void fetch_again(const struct seen *seen, double bytes, struct saving saving)
{
    struct refetch *refetch = STATE(seen, OF_THREAD, struct refetch);
    if (refetch->bytes == 0)
        refetch->faults = inspect_faults(seen->result);
    refetch->site = seen->site;
    refetch->bytes += bytes;
    saving.amount = bytes;
    add_clue(seen, seen->site, NULL, saving);
}

/* Only the pages that were touched have cost anything. */
static void hand_back(const struct seen *seen)
{
    static double fault_ns;
    struct refetch *refetch = STATE(seen, OF_THREAD, struct refetch);
    double faults = refetch->bytes > 0 ? inspect_faults(seen->result) - refetch->faults : 0;
    if (faults > 0) {
        fault_ns = fault_ns > 0 ? fault_ns : inspect_fault_ns();
        add_clue(seen, refetch->site, NULL,
                 (struct saving){.other_ns = fmin(faults, refetch->bytes / PAGE_BYTES) * fault_ns});
    }
    refetch->bytes = 0;
}

static void see_brk(const struct seen *seen, struct heap *heap)
{
    uint64_t end = (uint64_t)seen->result->result, before = heap->end;
    heap->end = end;
    if (end > before && before < heap->highest_end) {
        fetch_again(seen, (double)(MIN(end, heap->highest_end) - before), seen->cost);
    } else if (end < before) {
        const struct refetch *refetch = STATE(seen, OF_THREAD, struct refetch);
        if (refetch->bytes > 0)
            add_clue(seen, refetch->site, NULL, cost_alone(seen));
        hand_back(seen);
    }
    heap->highest_end = MAX(heap->highest_end, end);
}

static void see_mmap(const struct seen *seen, struct heap *heap)
{
    const uint64_t *arguments = seen->result->arguments;
    if (!(arguments[2] & PROT_WRITABLE) ||
        (arguments[3] & (FIXED | ANONYMOUS | FOR_STACK)) != ANONYMOUS)
        return;
    struct block *block = NULL;
    for (size_t i = 0; i < REMEMBERED; i++)
        if (heap->blocks[i].is_returned && heap->blocks[i].size == arguments[1])
            block = &heap->blocks[i];
    if (block) {
        saving_add(&block->return_cost, seen->cost);
        fetch_again(seen, (double)block->size, block->return_cost);
    } else {
        block = &heap->blocks[heap->next++ % REMEMBERED];
    }
    *block = (struct block){.address = (uint64_t)seen->result->result, .size = arguments[1]};
}

static void see_munmap(const struct seen *seen, struct heap *heap)
{
    for (size_t i = 0; i < REMEMBERED; i++) {
        struct block *block = &heap->blocks[i];
        if (block->is_returned || block->address != seen->result->arguments[0] ||
            block->size != seen->result->arguments[1])
            continue;
        block->is_returned = true;
        block->return_cost = cost_alone(seen);
        hand_back(seen);
    }
}

/* Such pages come back by their faults alone, as in the heaps of glibc's other threads. */
static void see_madvise(const struct seen *seen)
{
    const uint64_t *arguments = seen->result->arguments;
    struct refetch *refetch = STATE(seen, OF_THREAD, struct refetch);
    if ((uint32_t)arguments[2] != DONT_NEED)
        return;
    if (refetch->advised_at == arguments[0] && refetch->advised_size == arguments[1]) {
        hand_back(seen);
        fetch_again(seen, (double)arguments[1], seen->cost);
    }
    refetch->advised_at = arguments[0];
    refetch->advised_size = arguments[1];
}

static void see(const struct seen *seen)
{
    const char *name = seen->result->name;
    if (seen->row->kind != SYSCALL_MEMORY || seen->result->failure)
        return;
    if (g_str_equal(name, "brk"))
        see_brk(seen, STATE(seen, OF_PROCESS, struct heap));
    else if (g_str_has_prefix(name, "mmap"))
        see_mmap(seen, STATE(seen, OF_PROCESS, struct heap));
    else if (g_str_equal(name, "munmap"))
        see_munmap(seen, STATE(seen, OF_PROCESS, struct heap));
    else if (g_str_equal(name, "madvise"))
        see_madvise(seen);
}

static char *describe(const struct evidence *evidence)
{
    g_autofree char *size =
        g_format_size_full((guint64)evidence->all.amount, G_FORMAT_SIZE_IEC_UNITS);
    return g_strdup_printf("fetches memory %s times that was handed back before, %s in all (%s)",
                           figure_whole(evidence->all.times).text, size, evidence->syscall);
}

static const char *remedy(const struct evidence *evidence)
{
    return evidence->maker == MADE_BY_USER
               ? "keep the memory and use it again; glibc's malloc does so with a higher "
                 "MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_"
               : "if that is glibc's malloc, it keeps the memory with a higher "
                 "MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_";
}

const struct kind memory_kind = {
    .code = "memory", .least_times = 50, .see = see, .describe = describe, .remedy = remedy};
