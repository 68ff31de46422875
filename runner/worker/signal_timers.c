#include "worker/signal_timers.h"

#ifdef CALLCOST_LINUX

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

/* As the kernel has it, whichever time_t the C library uses. */
struct kernel_time {
    long seconds, nanoseconds;
};

static uint64_t longer(uint64_t ns, struct kernel_time time)
{
    uint64_t other = 1000000000ULL * (uint64_t)time.seconds + (uint64_t)time.nanoseconds;
    return other > ns ? other : ns;
}

static uint64_t longest_posix_timer_ns(void)
{
    FILE *list = fopen("/proc/self/timers", "re");
    uint64_t ns = 0;
    for (char line[128]; list && fgets(line, sizeof line, list);) {
        struct kernel_time times[2];
        if (strncmp(line, "ID: ", 4) == 0 &&
            syscall(SYS_timer_gettime, strtol(line + 4, NULL, 10), times) == 0)
            ns = longer(longer(ns, times[0]), times[1]);
    }
    if (list)
        fclose(list);
    return ns;
}

static struct kernel_time from_timeval(struct timeval time)
{
    return (struct kernel_time){(long)time.tv_sec, 1000 * (long)time.tv_usec};
}

uint64_t longest_signal_timer_ns(void)
{
    struct itimerval timer = {{0, 0}, {0, 0}};
    getitimer(ITIMER_REAL, &timer);
    return longer(longer(longest_posix_timer_ns(), from_timeval(timer.it_value)),
                  from_timeval(timer.it_interval));
}

#else

uint64_t longest_signal_timer_ns(void)
{
    return 0;
}

#endif
