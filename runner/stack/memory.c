#include "stack/memory.h"

#ifdef CALLCOST_LINUX

#include "base/tracee_memory.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* The kernel's work is mostly by the page, and copying a whole one costs about as much again. */
enum { PAGE = 4096, BLOCK = 256, BLOCKS = PAGE / BLOCK };
enum { MOST_PAGES = 512, SLOTS = 4 * MOST_PAGES, THREADS_REMEMBERED = 64 };

/* The blocks of a page from `first` up to `end`. */
struct span {
    uint64_t page;
    unsigned first, end;
};

struct page {
    struct span held, used;
    unsigned slot;
};

/* What a thread's last stop read. */
struct reads {
    pid_t thread;
    size_t count;
    struct span spans[MOST_PAGES];
};

struct memory {
    pid_t thread;
    bool was_refused;
    size_t count;
    struct page pages[MOST_PAGES], *slots[SLOTS];
    struct reads last_reads[THREADS_REMEMBERED];
    unsigned char copies[MOST_PAGES][PAGE];
};

struct memory *memory_new(void)
{
    return g_new0(struct memory, 1);
}

void memory_free(struct memory *memory)
{
    g_free(memory);
}

static void drop_pages(struct memory *memory)
{
    while (memory->count > 0)
        memory->slots[memory->pages[--memory->count].slot] = NULL;
}

static unsigned first_slot(uint64_t address)
{
    return (unsigned)((address / PAGE * 0x9e3779b97f4a7c15U) >> 40) % SLOTS;
}

static struct page *page_at(struct memory *memory, uint64_t start)
{
    unsigned slot = first_slot(start);
    for (; memory->slots[slot]; slot = (slot + 1) % SLOTS)
        if (memory->slots[slot]->held.page == start)
            return memory->slots[slot];
    if (memory->count == MOST_PAGES) {
        drop_pages(memory);
        return page_at(memory, start);
    }
    struct page *page = memory->slots[slot] = &memory->pages[memory->count++];
    *page = (struct page){.held = {start, 0, 0}, .used = {start, BLOCKS, 0}, .slot = slot};
    return page;
}

static unsigned char *copy_of(struct memory *memory, const struct page *page)
{
    return memory->copies[page - memory->pages];
}

static void append_piece(struct iovec *pieces, size_t *count, void *start, size_t size)
{
    struct iovec *last = *count ? &pieces[*count - 1] : NULL;
    if (last && (uintptr_t)last->iov_base + last->iov_len == (uintptr_t)start)
        last->iov_len += size;
    else
        pieces[(*count)++] = (struct iovec){start, size};
}

/* The kernel stops at the first page that isn't there. */
static void fetch(struct memory *memory, const struct span *spans, size_t count)
{
    struct iovec here[MOST_PAGES], there[MOST_PAGES];
    size_t heres = 0, theres = 0;
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        const struct span *span = &spans[i];
        size_t from = (size_t)span->first * BLOCK, size = (size_t)span->end * BLOCK - from;
        append_piece(here, &heres, copy_of(memory, page_at(memory, span->page)) + from, size);
        append_piece(there, &theres, GSIZE_TO_POINTER(span->page + from), size);
    }
    ssize_t got = tracee_memory_read_pieces(memory->thread, here, heres, there, theres);
    memory->was_refused = got == MEMORY_REFUSED;
    for (const struct span *span = spans; span < spans + count; span++) {
        got -= (ssize_t)(span->end - span->first) * BLOCK;
        if (got < 0)
            return;
        page_at(memory, span->page)->held = *span;
    }
}

static int by_page(const void *a, const void *b)
{
    const struct span *x = a, *y = b;
    return x->page < y->page ? -1 : x->page > y->page;
}

static void remember(struct memory *memory)
{
    struct reads *last = &memory->last_reads[memory->thread % THREADS_REMEMBERED];
    bool is_sorted = true;
    last->thread = memory->thread;
    last->count = 0;
    for (const struct page *page = memory->pages; page < memory->pages + memory->count; page++) {
        if (page->used.end == 0)
            continue;
        is_sorted &= last->count == 0 || last->spans[last->count - 1].page < page->used.page;
        last->spans[last->count++] = page->used;
    }
    if (!is_sorted)
        qsort(last->spans, last->count, sizeof *last->spans, by_page);
}

void memory_turn_to(struct memory *memory, pid_t thread)
{
    remember(memory);
    drop_pages(memory);
    memory->thread = thread;
    memory->was_refused = false;
    const struct reads *last = &memory->last_reads[thread % THREADS_REMEMBERED];
    if (last->thread == thread)
        fetch(memory, last->spans, last->count);
}

bool memory_is_refused(struct memory *memory, uint64_t known_address)
{
    char byte = 0;
    return memory->was_refused &&
           tracee_memory_read(memory->thread, known_address, &byte, 1) == MEMORY_REFUSED;
}

static const unsigned char *use_bytes(struct memory *memory, uint64_t address, size_t size)
{
    size_t from = address % PAGE;
    unsigned first = (unsigned)(from / BLOCK), end = (unsigned)((from + size - 1) / BLOCK + 1);
    if (address < PAGE) /* a field of NULL, which is common enough to spare the kernel */
        return NULL;
    struct page *page = page_at(memory, address - from);
    if (first < page->held.first || end > page->held.end) {
        page->held.end = 0;
        fetch(memory, &(struct span){address - from, 0, BLOCKS}, 1);
    }
    if (page->held.end == 0)
        return NULL;
    page->used.first = MIN(page->used.first, first);
    page->used.end = MAX(page->used.end, end);
    return copy_of(memory, page) + from;
}

/* The bytes have to lie within one page. Most are in blocks that this stop has used already. */
static inline const unsigned char *bytes_at(struct memory *memory, uint64_t address, size_t size)
{
    size_t from = address % PAGE;
    const struct page *page = memory->slots[first_slot(address)];
    bool is_used = page && page->used.page == address - from && page->held.end > 0 &&
                   from / BLOCK >= page->used.first && (from + size - 1) / BLOCK < page->used.end;
    return is_used ? copy_of(memory, page) + from : use_bytes(memory, address, size);
}

bool memory_read(struct memory *memory, uint64_t address, void *to, size_t size)
{
    for (size_t done = 0, part = 0; done < size; done += part) {
        part = MIN(size - done, PAGE - (address + done) % PAGE);
        const unsigned char *bytes = bytes_at(memory, address + done, part);
        if (!bytes)
            return false;
        /* Not memcpy(), which compilers turn into an instruction that is slow to start. */
        memmove((unsigned char *)to + done, bytes, part);
    }
    return true;
}

bool memory_read_word(struct memory *memory, uint64_t address, uint64_t *word)
{
    if (address % PAGE > PAGE - sizeof *word)
        return memory_read(memory, address, word, sizeof *word);
    const unsigned char *bytes = bytes_at(memory, address, sizeof *word);
    if (bytes)
        memcpy(word, bytes, sizeof *word);
    return bytes != NULL;
}

#endif
