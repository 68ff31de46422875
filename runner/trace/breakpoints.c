#include "trace/breakpoints.h"

#ifdef CALLCOST_LINUX

#include "trace/sandbox.h"
#include "trace/seize.h"
#include "trace/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <unistd.h>

enum { PERF_SIGNAL = SIGWINCH };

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
    if (fd < 0 || (fcntl(fd, F_SETSIG, PERF_SIGNAL) == 0 &&
                   fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread}) == 0 &&
                   fcntl(fd, F_SETFL, O_ASYNC) == 0))
        return fd;
    close(fd);
    return -1;
}

static void close_events(const struct breakpoints *breakpoints, size_t count)
{
    for (size_t i = 0; i < count; i++)
        close(breakpoints->fds[i]);
}

static bool open_events(struct breakpoints *breakpoints, pid_t thread)
{
    static int is_fatal = -1;
    if (is_fatal < 0)
        is_fatal = sandbox_kills_for(SYS_perf_event_open, 0);
    errno = EPERM;
    for (size_t i = 0; i < breakpoints->count; i++) {
        breakpoints->fds[i] = is_fatal ? -1 : open_breakpoint(thread, breakpoints->addresses[i]);
        if (breakpoints->fds[i] < 0) {
            close_events(breakpoints, i);
            return false;
        }
    }
    return true;
}

/* The kill has to come before the tracer lets go, or a SIGTRAP would dump core.
 * The last register is read back, since a sandbox may only pretend to set it. */
static bool set_registers(const struct breakpoints *breakpoints, pid_t thread)
{
#ifdef __x86_64__
    enum { FIRST = offsetof(struct user, u_debugreg), CONTROL = FIRST + 7 * sizeof(long) };
    unsigned long enabled = 0, found = 0;
    errno = ENOTSUP;
    for (size_t i = 0; i < breakpoints->count; i++) {
        if (tracee_request(PTRACE_POKEUSER, thread, FIRST + i * sizeof(long),
                           breakpoints->addresses[i]) != 0)
            return false;
        enabled |= 1UL << 2 * i;
    }
    return seize_set_fate(thread, true) &&
           tracee_request(PTRACE_POKEUSER, thread, CONTROL, enabled) == 0 &&
           tracee_request(PTRACE_PEEKUSER, thread, CONTROL, (uintptr_t)&found) == 0 &&
           found == enabled;
#else
    (void)breakpoints, (void)thread;
    errno = ENOTSUP;
    return false;
#endif
}

bool breakpoints_set(struct breakpoints *breakpoints, pid_t thread, const uint64_t *addresses,
                     size_t count, bool dies_with_tracer)
{
    static unsigned serial;
    struct breakpoints fresh = {
        .serial = ++serial, .is_by_ptrace = dies_with_tracer, .count = count};
    memcpy(fresh.addresses, addresses, count * sizeof *addresses);
    if (!(fresh.is_by_ptrace ? set_registers(&fresh, thread) : open_events(&fresh, thread)))
        return false;
    *breakpoints = fresh;
    breakpoints_see_mask(breakpoints, thread);
    return true;
}

void breakpoints_remove(struct breakpoints *breakpoints)
{
    if (breakpoints->serial && !breakpoints->is_by_ptrace)
        close_events(breakpoints, breakpoints->count);
    breakpoints->serial = 0;
}

static bool has_raised(const struct breakpoints *breakpoints, size_t index, const siginfo_t *info)
{
    return breakpoints->is_by_ptrace
               ? info->si_code == TRAP_HWBKPT &&
                     (uintptr_t)info->si_addr == breakpoints->addresses[index]
               : info->si_code == POLL_IN && info->si_fd == breakpoints->fds[index];
}

enum breakpoint_stop breakpoints_at_signal(struct breakpoints *breakpoints, pid_t thread,
                                           int number)
{
    siginfo_t info = {0};
    if (number != (breakpoints->is_by_ptrace ? SIGTRAP : PERF_SIGNAL) || breakpoints->count == 0 ||
        tracee_request(PTRACE_GETSIGINFO, thread, 0, (uintptr_t)&info) != 0)
        return NO_BREAKPOINT;
    size_t index = 0;
    while (index < breakpoints->count && !has_raised(breakpoints, index, &info))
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

/* A SIGTRAP of the processor's can't be blocked. */
void breakpoints_see_mask(struct breakpoints *breakpoints, pid_t thread)
{
    uint64_t mask = UINT64_MAX;
    if (!breakpoints->serial || breakpoints->is_by_ptrace)
        return;
    tracee_request(PTRACE_GETSIGMASK, thread, sizeof mask, (uintptr_t)&mask);
    breakpoints->is_blocked = mask >> (PERF_SIGNAL - 1) & 1;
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
                     size_t count, bool dies_with_tracer)
{
    (void)breakpoints, (void)thread, (void)addresses, (void)count, (void)dies_with_tracer;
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
