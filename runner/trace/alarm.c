#ifdef CALLCOST_LINUX

#include "trace/alarm.h"

#include "base/clock.h"

#include <math.h>
#include <signal.h>

void alarm_set(struct alarm *alarm, double at_ns)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCHLD};
    alarm->exists = alarm->exists || timer_create(CLOCK_MONOTONIC, &event, &alarm->timer) == 0;
    double ns = isinf(at_ns) ? 0 : fmin(fmax(at_ns - clock_now_ns(), 1), 1e18);
    struct itimerspec when = {
        .it_value = {(time_t)(ns / NS_PER_SECOND), (long)fmod(ns, NS_PER_SECOND)}};
    if (alarm->exists)
        timer_settime(alarm->timer, 0, &when, NULL);
}

void alarm_clear(struct alarm *alarm)
{
    if (alarm->exists)
        timer_delete(alarm->timer);
    alarm->exists = false;
}

#endif
