/* One thread plays both ends, so that no wake-up is in the time, but for the variant `thread`. */
#include "echo.h"
#include "loop.h"
#include "loopback.h"
#include "require.h"

#include <sys/socket.h>

static const char *open_tcp(void *data)
{
    struct echo *echo = data;
    struct listener listener = {0};
    const char *problem = loopback_listen(&listener);
    if (!problem)
        problem = require(loopback_connect(&listener, echo->ends), "connect");
    loopback_close(&listener);
    return problem;
}

static const char *open_served(void *echo)
{
    const char *problem = open_tcp(echo);
    return problem ? problem : echo_start(echo);
}

static const char *open_udp(void *data)
{
    struct echo *echo = data;
    struct listener sides[2] = {{0}, {0}};
    bool works = loopback_bind(&sides[NEAR], SOCK_DGRAM) && loopback_bind(&sides[FAR], SOCK_DGRAM);
    for (int side = NEAR; side <= FAR; side++) {
        echo->ends[side] = sides[side].socket;
        works = works && connect(sides[side].socket, (struct sockaddr *)&sides[!side].address,
                                 sizeof sides->address) == 0;
    }
    return require(works, "UDP on 127.0.0.1");
}

static const char *open_unix(void *data)
{
    struct echo *echo = data;
    return require(socketpair(AF_UNIX, SOCK_STREAM, 0, echo->ends) == 0, "socketpair");
}

FIXTURE(tcp, struct echo, open_tcp, echo_close)
FIXTURE(served, struct echo, open_served, echo_close)
FIXTURE(udp, struct echo, open_udp, echo_close)
FIXTURE(local, struct echo, open_unix, echo_close)

static inline int there_and_back(const struct echo *echo)
{
    pass_byte(echo->ends[NEAR], echo->ends[FAR]);
    return pass_byte(echo->ends[FAR], echo->ends[NEAR]);
}

PROBE_WITH(by_tcp, struct echo *own = tcp(), there_and_back(own))
PROBE_WITH(by_thread, struct echo *own = served(), pass_byte(own->ends[NEAR], own->ends[NEAR]))
PROBE_WITH(by_udp, struct echo *own = udp(), there_and_back(own))
PROBE_WITH(by_unix, struct echo *own = local(), there_and_back(own))

static const struct callcost_probe rows[] = {
    ROW("socket/c", "write, read, write, read", by_tcp, tcp_setup),
    ROW("socket/c/thread", "write, read: a thread echoes", by_thread, served_setup),
    ROW("socket/c/udp", "write, read, write, read: UDP", by_udp, udp_setup),
    ROW("socket/c/unix", "write, read, write, read: AF_UNIX", by_unix, local_setup),
};
TOPIC(socket, rows);
