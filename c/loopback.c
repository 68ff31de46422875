#include "loopback.h"

#include "fixture.h"
#include "require.h"

#include <sys/socket.h>

bool loopback_bind(struct listener *listener, int type)
{
    listener->address =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof listener->address;
    listener->socket = socket(AF_INET, type, 0);
    return listener->socket >= 0 &&
           bind(listener->socket, (struct sockaddr *)&listener->address, size) == 0 &&
           getsockname(listener->socket, (struct sockaddr *)&listener->address, &size) == 0;
}

const char *loopback_listen(void *data)
{
    struct listener *listener = data;
    static const struct linger reset = {.l_onoff = 1, .l_linger = 0};
    int ends[2] = {0};
    bool works = loopback_bind(listener, SOCK_STREAM) &&
                 setsockopt(listener->socket, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) == 0 &&
                 listen(listener->socket, 1) == 0 && loopback_connect(listener, ends);
    const char *problem = require(works, "TCP on 127.0.0.1");
    close_all((int[]){ends[1], ends[0]}, 2);
    return problem;
}

void loopback_close(void *data)
{
    close_all(&((struct listener *)data)->socket, 1);
}

bool loopback_connect(const struct listener *listener, int ends[2])
{
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    if (ends[0] < 0 || connect(ends[0], (const struct sockaddr *)&listener->address,
                               sizeof listener->address) != 0)
        return false;
    ends[1] = accept(listener->socket, NULL, NULL);
    return ends[1] >= 0;
}
