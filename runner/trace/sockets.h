/* A traced process's sockets by their other end, or by their port where clients come and go:
 * "socket to 127.0.0.1:5432", "socket on port 8000", "socket listening on /run/app.sock". */
#ifndef CALLCOST_TRACE_SOCKETS_H
#define CALLCOST_TRACE_SOCKETS_H

#include "trace/event.h"

/* Remembers the names that it has found. */
struct sockets;

struct sockets *sockets_new(void);
void sockets_free(struct sockets *sockets);

/* Of the entry's descriptor, which has that inode. It is "socket" for one without an address, and
 * where the kernel doesn't lend it. The caller frees it. */
char *sockets_name(struct sockets *sockets, const struct event *entry, int fd, uint64_t inode);

#endif
