#include "worker/spin.h"

#include "worker/clock.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

struct copy {
    struct slot slot;
    const struct spin *spin;
    long cpu;
    pthread_t thread;
    uint64_t calls, ended_ns;
};

bool spin_pin_self(long cpu)
{
#ifdef CALLCOST_LINUX
    cpu_set_t set;
    CPU_ZERO(&set);
    if (cpu < 0 || cpu >= CPU_SETSIZE)
        return false;
    CPU_SET((size_t)cpu, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0;
#else
    (void)cpu;
    return false;
#endif
}

static void *run_copy(void *data)
{
    struct copy *copy = data;
    spin_pin_self(copy->cpu);
    while (read_clock_ns(CLOCK_MONOTONIC) < copy->spin->start_ns)
        slot_run(&copy->slot, copy->spin->batch); /* warming up */
    /* Counted locally: neighbours in the array share cache lines. */
    uint64_t calls = 0;
    uint64_t now = 0;
    do {
        slot_run(&copy->slot, copy->spin->batch);
        calls += copy->spin->batch;
        now = read_clock_ns(CLOCK_MONOTONIC);
    } while (now < copy->spin->end_ns);
    copy->calls = calls;
    copy->ended_ns = now;
    return NULL;
}

const char *spin_copies(const struct slot *slot, struct spin *spin, char **cpus, size_t count)
{
    struct copy *copies = calloc(count, sizeof *copies);
    if (!copies)
        return "out of memory";
    if (spin->start_ns == 0) {
        spin->start_ns = read_clock_ns(CLOCK_MONOTONIC) + spin_lead_ns(count);
        spin->end_ns += spin->start_ns;
    }
    const char *problem = NULL;
    size_t started = 0;
    while (!problem && started < count) {
        struct copy *copy = &copies[started];
        *copy = (struct copy){.slot = *slot, .spin = spin, .cpu = strtol(cpus[started], NULL, 10)};
        if (started > 0)
            problem = slot_set_up(&copy->slot);
        if (started > 0 && !problem && pthread_create(&copy->thread, NULL, run_copy, copy) != 0)
            problem = "can't start that many threads";
        started += !problem;
    }
    run_copy(&copies[0]);
    spin->calls = spin->wall_ns = 0;
    for (size_t i = 0; i < started; i++) {
        if (i > 0)
            pthread_join(copies[i].thread, NULL);
        spin->calls += copies[i].calls;
        if (copies[i].ended_ns - spin->start_ns > spin->wall_ns)
            spin->wall_ns = copies[i].ended_ns - spin->start_ns;
    }
    free(copies);
    return problem;
}
