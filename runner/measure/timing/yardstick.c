#include "measure/timing/yardstick.h"

#include "base/clock.h"
#include "worker/slot.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

double measure_yardstick(void)
{
    enum { CALLS = 4000, TRIES = 3 };
    struct slot empty;
    char unused[1];
    if (!slot_find(&empty, (char *[]){"builtin", "empty/c"}, 2, unused, sizeof unused))
        return NAN;
    double least_ns = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        /* Two lengths, so that the price of reading the clock cancels. */
        double started_ns = clock_now_ns();
        slot_run(&empty, 0);
        double between_ns = clock_now_ns();
        slot_run(&empty, CALLS);
        double extra_ns = clock_now_ns() - between_ns - (between_ns - started_ns);
        if (between_ns - started_ns < extra_ns / 4)
            least_ns = fmin(least_ns, extra_ns);
    }
    return isinf(least_ns) ? NAN : least_ns / CALLS;
}

double measure_new_byte_ns(void)
{
    enum { BYTES = 256 * 1024 };
    static double ns;
    char *pages =
        ns > 0 ? MAP_FAILED
               : mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED) {
        double started_ns = clock_now_ns();
        memset(pages, 1, BYTES);
        ns = (clock_now_ns() - started_ns) / BYTES;
        munmap(pages, BYTES);
    }
    return ns;
}
