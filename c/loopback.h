/* Sockets on 127.0.0.1. */
#ifndef CALLCOST_C_LOOPBACK_H
#define CALLCOST_C_LOOPBACK_H

#include <netinet/in.h>
#include <stdbool.h>

struct listener {
    int socket;
    struct sockaddr_in address;
};

/* Binds a socket of that type to a free port. Fails with errno. */
bool loopback_bind(struct listener *listener, int type);

/* Listens on a free port, and tries a connection. Returns NULL, or why there can be none. Its
 * connections end with a reset when the accepted side closes first, so no port is left waiting. */
const char *loopback_listen(void *data);
void loopback_close(void *data);

/* Connects and accepts: sets the client's descriptor and then the server's. Fails with errno. */
bool loopback_connect(const struct listener *listener, int ends[2]);

#endif
