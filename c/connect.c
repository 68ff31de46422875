#include "fixture.h"
#include "loop.h"
#include "loopback.h"

#include <unistd.h>

FIXTURE(listener, struct listener, loopback_listen, loopback_close)

static inline int connect_and_close(const struct listener *own)
{
    int ends[2];
    if (!loopback_connect(own, ends))
        give_up("connect");
    close(ends[1]);
    return close(ends[0]);
}

PROBE_WITH(libc, struct listener *own = listener(), connect_and_close(own))

static const struct callcost_probe rows[] = {
    ROW("connect/c", "socket, connect, accept, close", libc, listener_setup),
};
TOPIC(connect, rows);
