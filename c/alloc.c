#include "fixture.h"
#include "loop.h"

#include <stdlib.h>
#include <string.h>

enum { MEBIBYTE = 1 << 20 };

static inline int fill_and_free(void)
{
    char *block = malloc(MEBIBYTE);
    if (!block)
        give_up("malloc");
    memset(block, 1, MEBIBYTE);
    __asm__ volatile("" : : "r"(block) : "memory");
    free(block);
    return 0;
}

PROBE(libc, fill_and_free())

static const struct callcost_probe rows[] = {
    ROW("alloc/c", "malloc, memset, free", libc, NULL),
};
TOPIC(alloc, rows);
