#include "trace/breakpoints.h"

#ifdef CALLCOST_LINUX

#include "trace/sandbox.h"
#include "trace/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_breakpoint(pid_t thread, uint64_t address)
{
    struct perf_event_attr event = {.type = PERF_TYPE_BREAKPOINT,
                                    .size = sizeof event,
                                    .bp_type = HW_BREAKPOINT_X,
                                    .bp_addr = address,
                                    .bp_len = sizeof(long),
                                    .sample_period = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 || (fcntl(fd, F_SETSIG, SIGURG) == 0 &&
                   fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread}) == 0 &&
                   fcntl(fd, F_SETFL, O_ASYNC) == 0))
        return fd;
    close(fd);
    return -1;
}

bool breakpoints_set(struct breakpoints *breakpoints, pid_t thread, const uint64_t *addresses,
                     size_t count)
{
    static unsigned serial;
    static int is_fatal = -1;
    if (is_fatal < 0)
        is_fatal = sandbox_kills_for(SYS_perf_event_open, 0);
    breakpoints_remove(breakpoints);
    *breakpoints = (struct breakpoints){.serial = ++serial};
    errno = EPERM;
    for (size_t i = 0; i < count; i++) {
        breakpoints->addresses[i] = addresses[i];
        breakpoints->fds[i] = is_fatal ? -1 : open_breakpoint(thread, addresses[i]);
        if (breakpoints->fds[i] < 0) {
            breakpoints_remove(breakpoints);
            return false;
        }
        breakpoints->count++;
    }
    breakpoints_see_mask(breakpoints, thread);
    return true;
}

void breakpoints_remove(struct breakpoints *breakpoints)
{
    for (size_t i = 0; breakpoints->serial && i < breakpoints->count; i++)
        close(breakpoints->fds[i]);
    breakpoints->serial = 0;
}

enum breakpoint_stop breakpoints_at_signal(struct breakpoints *breakpoints, pid_t thread,
                                           int number)
{
    siginfo_t info = {0};
    if (number != SIGURG || breakpoints->count == 0 ||
        tracee_request(PTRACE_GETSIGINFO, thread, 0, (uintptr_t)&info) != 0 ||
        info.si_code != POLL_IN)
        return NO_BREAKPOINT;
    size_t index = 0;
    while (index < breakpoints->count && breakpoints->fds[index] != info.si_fd)
        index++;
    if (index == breakpoints->count)
        return NO_BREAKPOINT;
    struct tracee_state state;
    breakpoints->hits++;
    if (breakpoints->serial && tracee_read_state(thread, true, &state) &&
        state.instruction_pointer == breakpoints->addresses[index])
        return AT_BREAKPOINT;
    breakpoints_remove(breakpoints);
    return PAST_BREAKPOINT;
}

void breakpoints_see_mask(struct breakpoints *breakpoints, pid_t thread)
{
    uint64_t mask = UINT64_MAX;
    if (breakpoints->serial)
        tracee_request(PTRACE_GETSIGMASK, thread, sizeof mask, (uintptr_t)&mask);
    breakpoints->is_blocked = mask >> (SIGURG - 1) & 1;
}

/* A thread blocks all signals for a moment whenever it starts another, and passes none meanwhile.
 */
unsigned breakpoints_unbroken(const struct breakpoints *breakpoints)
{
    if (!breakpoints->serial || !breakpoints->is_blocked)
        return breakpoints->serial;
    uint64_t passed = 0;
    for (size_t i = 0; i < breakpoints->count; i++) {
        uint64_t count = 0;
        if (read(breakpoints->fds[i], &count, sizeof count) != sizeof count)
            return 0;
        passed += count;
    }
    return passed == breakpoints->hits ? breakpoints->serial : 0;
}

#else

bool breakpoints_set(struct breakpoints *breakpoints, pid_t thread, const uint64_t *addresses,
                     size_t count)
{
    (void)breakpoints, (void)thread, (void)addresses, (void)count;
    return false;
}

void breakpoints_remove(struct breakpoints *breakpoints)
{
    (void)breakpoints;
}

unsigned breakpoints_unbroken(const struct breakpoints *breakpoints)
{
    return breakpoints->serial;
}

#endif
