#include "counter.h"
#include "kernel.h"
#include "require.h"
#include "ticking.h"
#include "vdso_image.h"

#include <string.h>

CLOCK_PROBE(libc, clock_gettime(CLOCK_MONOTONIC, &now))

/* A resolution never advances, so its answer is the clock in steps of that size. */
static long long clock_in_steps(void)
{
    struct timespec step;
    struct timespec now;
    if (clock_getres(CLOCK_MONOTONIC, &step) != 0 || nanoseconds_of(&step) <= 0 ||
        clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        return -1;
    return nanoseconds_of(&now) / nanoseconds_of(&step);
}

LOOP_WITH(getres, struct timespec step, clock_getres(CLOCK_MONOTONIC, &step))
ANSWER(getres, clock_in_steps())

#ifdef COUNTER_INSTRUCTION
static bool counter_counts(void)
{
    return counter_read() != 0;
}

static const char *require_counter(void **state)
{
    (void)state;
    return require_trial(counter_counts, "programs may not read the CPU's counter here");
}

PROBE(counter, counter_read())
#endif

#ifdef CALLCOST_LINUX
static int ask_kernel(clockid_t clock, struct timespec *now)
{
    return (int)syscall(SYS_clock_gettime, clock, now);
}

typedef int clock_function(clockid_t, struct timespec *);
static clock_function *_Atomic vdso_clock_gettime;

static const char *find_vdso_clock(void **state)
{
    (void)state;
    const void *code = vdso_function("__vdso_clock_gettime");
    if (!code)
        code = vdso_function("__kernel_clock_gettime");
    if (!code && !vdso_is_hidden())
        return "this system has no vDSO with a clock_gettime";
    clock_function *function = ask_kernel;
    if (code)
        memcpy(&function, &code, sizeof code);
    vdso_clock_gettime = function;
    return NULL;
}

static long long read_clock(clockid_t clock)
{
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? nanoseconds_of(&now) : -1;
}

/* The coarse clock moves once in a scheduler tick, so its answer waits for the next one. It spins,
 * because a varying number of sleeps would spoil an outside count of system calls. */
static long long next_coarse_time(void)
{
    enum { LONGEST_WAIT_NS = 100000000 };
    long long deadline = read_clock(CLOCK_MONOTONIC) + LONGEST_WAIT_NS;
    long long before = read_clock(CLOCK_MONOTONIC_COARSE);
    while (before >= 0 && read_clock(CLOCK_MONOTONIC_COARSE) == before &&
           read_clock(CLOCK_MONOTONIC) < deadline)
        BARRIER();
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

#define REQUIRE_CLOCK(name, clock)                                                                 \
    static const char *require_##name(void **state)                                                \
    {                                                                                              \
        (void)state;                                                                               \
        return require(clock_getres(clock, &(struct timespec){0}) == 0, #clock);                   \
    }

REQUIRE_CLOCK(coarse, CLOCK_MONOTONIC_COARSE)
REQUIRE_CLOCK(unadjusted, CLOCK_MONOTONIC_RAW)
REQUIRE_CLOCK(boottime, CLOCK_BOOTTIME)

CLOCK_PROBE(raw, syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now))
CLOCK_PROBE(vdso, vdso_clock_gettime(CLOCK_MONOTONIC, &now))
CLOCK_PROBE(unadjusted, clock_gettime(CLOCK_MONOTONIC_RAW, &now))
CLOCK_PROBE(boottime, clock_gettime(CLOCK_BOOTTIME, &now))
LOOP_WITH(coarse, struct timespec now, clock_gettime(CLOCK_MONOTONIC_COARSE, &now))
ANSWER(coarse, next_coarse_time())
#endif

static const struct callcost_probe rows[] = {
    ROW("clock/c", "clock_gettime(MONOTONIC)", libc, NULL),
#ifdef CALLCOST_LINUX
    ROW("clock/c/raw", "syscall(SYS_clock_gettime)", raw, NULL),
    ROW("clock/c/vdso", "vdso_clock_gettime()", vdso, find_vdso_clock),
    ROW("clock/c/coarse", "clock_gettime(COARSE)", coarse, require_coarse),
    ROW("clock/c/monotonic-raw", "clock_gettime(MONOTONIC_RAW)", unadjusted, require_unadjusted),
    ROW("clock/c/boottime", "clock_gettime(BOOTTIME)", boottime, require_boottime),
#endif
    ROW("clock/c/getres", "clock_getres(MONOTONIC)", getres, NULL),
#ifdef COUNTER_INSTRUCTION
    ROW("clock/c/counter", "asm(\"" COUNTER_INSTRUCTION "\")", counter, require_counter),
#endif
};
TOPIC(clock, rows);
