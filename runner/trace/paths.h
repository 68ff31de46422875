/* The files that a system call is about. */
#ifndef CALLCOST_TRACE_PATHS_H
#define CALLCOST_TRACE_PATHS_H

#include "trace/sockets.h"

#include <glib.h>

/* Appends an entry's path arguments, and the paths behind its descriptors, to an array that frees
 * them. Data that is read or written is never looked at. False where the kernel refuses to
 * show one of them. With `sockets`, as for a command, those have names, and a poll has the paths
 * that it waits for. */
bool event_read_paths(const struct event *entry, struct sockets *sockets, GPtrArray *paths);

/* Whether those are paths that the program gave. A descriptor may be no file: "pipe", "socket". */
bool event_names_paths(const struct event *entry);

/* Whether the entry's descriptor with that path is one of a FIFO, or of a device such as a
 * terminal: a read takes what has come so far. */
bool event_is_on_stream(const struct event *entry, const char *path);

#endif
