/* The kernel's paths for memory: mmap and fault. */
#include "fixture.h"
#include "loop.h"
#include "require.h"

#include <sys/mman.h>
#include <unistd.h>

/* Too few for a huge page. */
enum { PAGES = 256 };

struct region {
    char *start;
    size_t page_size, used;
};

static inline char *map(void *at, size_t size)
{
    return mmap(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | (at ? MAP_FIXED : 0), -1,
                0);
}

static const char *open_region(void *data)
{
    struct region *region = data;
    region->page_size = (size_t)sysconf(_SC_PAGESIZE);
    region->start = map(NULL, PAGES * region->page_size);
    return require(region->start != MAP_FAILED, "mmap");
}

static void close_region(void *data)
{
    struct region *region = data;
    if (region->start != MAP_FAILED)
        munmap(region->start, PAGES * region->page_size);
}

FIXTURE(region, struct region, open_region, close_region)

static inline int map_and_unmap(size_t size, bool touches)
{
    char *page = map(NULL, size);
    must(page != MAP_FAILED, "mmap");
    if (touches)
        *(volatile char *)page = 1;
    return munmap(page, size);
}

/* One that was never touched. When all are used up, they are given back. */
static inline volatile char *new_page(struct region *own)
{
    if (own->used == PAGES) {
        must(map(own->start, PAGES * own->page_size) != MAP_FAILED, "mmap");
        own->used = 0;
    }
    return own->start + own->used++ * own->page_size;
}

PROBE_WITH(mapped, struct region *own = region(), map_and_unmap(own->page_size, false))
PROBE_WITH(touched, struct region *own = region(), map_and_unmap(own->page_size, true))
PROBE_WITH(written, struct region *own = region(), *new_page(own) = 1)
PROBE_WITH(seen, struct region *own = region(), *new_page(own))

static const struct callcost_probe rows[] = {
    ROW("mmap/c", "mmap, munmap", mapped, region_setup),
    ROW("mmap/c/touch", "mmap, a write, munmap", touched, region_setup),
    ROW("fault/c", "a write to a new page", written, region_setup),
    ROW("fault/c/read", "a read of a new page", seen, region_setup),
};
TOPIC(pages, rows);
