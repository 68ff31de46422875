#include "fixture.h"
#include "loop.h"
#include "require.h"

#include <signal.h>

static void handle(int number)
{
    (void)number;
}

/* Threads inherit the mask, and nothing else in a worker uses this signal. */
static const char *install(void **state)
{
    (void)state;
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGUSR1);
    return require(sigaction(SIGUSR1, &action, NULL) == 0 &&
                       succeeded(pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL)),
                   "sigaction");
}

PROBE(libc, must(raise(SIGUSR1) == 0, "raise"))

static const struct callcost_probe rows[] = {
    ROW("signal/c", "raise(SIGUSR1)", libc, install),
};
TOPIC(signal, rows);
