#include "kernel.h"
#include "loop.h"
#include "require.h"

#include <unistd.h>

enum { BYTES = 16 };

#ifdef CALLCOST_LINUX
#include <sys/random.h>
#define FILL(bytes) getrandom(bytes, BYTES, 0)
#define CALL "getrandom(buf, 16, 0)"

/* Around libc, which may set up a generator of its own on the first call. */
static const char *require_source(void **state)
{
    (void)state;
    unsigned char bytes[BYTES];
    return require(syscall(SYS_getrandom, bytes, BYTES, 0) == BYTES, "getrandom");
}
#define SETUP require_source
#else
#ifdef __APPLE__
#include <sys/random.h>
#endif
#define FILL(bytes) getentropy(bytes, BYTES)
#define CALL "getentropy(buf, 16)"
#define SETUP NULL
#endif

LOOP_WITH(libc, unsigned char bytes[BYTES], FILL(bytes))

static void libc_answer(void *state, char *text, size_t size)
{
    (void)state;
    unsigned long long halves[2] = {0};
    if (FILL(halves) < 0)
        snprintf(text, size, "no bytes");
    else
        snprintf(text, size, "%016llx%016llx", halves[0], halves[1]);
}

static const struct callcost_probe rows[] = {
    ROW("random/c", CALL, libc, SETUP),
};
TOPIC(random, rows);
