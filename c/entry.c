/* The bare round trip: the kernel is entered, finds no such call, and returns. */
#include "identity.h"
#include "kernel.h"
#include "loop.h"
#include "require.h"

#include <errno.h>
#include <string.h>

#ifdef CALLCOST_LINUX

/* Beyond every architecture's table. Not -1, which to a tracer means a call that was skipped. */
enum { NO_SUCH_CALL = 9999 };

LOOP(entry, syscall(NO_SUCH_CALL))
ANSWER_AS(entry, , "%s", strerror(syscall(NO_SUCH_CALL) < 0 ? errno : 0))

static bool call_fails(void)
{
    return syscall(NO_SUCH_CALL) < 0;
}

static const char *require_no_such_call(void **state)
{
    (void)state;
    if (strcmp(identity_own()->facts[IDENTITY_OS], "OSv") == 0)
        return "OSv prints a message for each unknown system call, which is what would be timed";
    return require_trial(call_fails, "this system does not let an unknown system call just fail");
}

static const struct callcost_probe rows[] = {
    ROW("entry/c", "syscall(9999)", entry, require_no_such_call),
};
TOPIC(entry, rows);

#endif
