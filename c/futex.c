#include "kernel.h"
#include "loop.h"
#include "require.h"

#ifdef CALLCOST_LINUX
/* FUTEX_WAIT_PRIVATE and FUTEX_WAKE_PRIVATE: musl comes without the kernel's headers. */
enum { WAIT = 128, WAKE = 129 };

static const char *try_futex(void **state)
{
    (void)state;
    int word = 0;
    return require(syscall(SYS_futex, &word, WAKE, 1) == 0, "futex");
}

PROBE_WITH(wake, int word = 0, syscall(SYS_futex, &word, WAKE, 1))
PROBE_WITH(wait, int word = 0, syscall(SYS_futex, &word, WAIT, 1, NULL))

static const struct callcost_probe rows[] = {
    ROW("futex/c", "FUTEX_WAKE without a waiter", wake, try_futex),
    ROW("futex/c/wait", "FUTEX_WAIT on a changed word", wait, try_futex),
};
TOPIC(futex, rows);
#endif
