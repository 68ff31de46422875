/* What a traced thread's descriptor is, as far as that decides when a transfer on it returns. */
#ifndef CALLCOST_TRACE_DESCRIPTOR_H
#define CALLCOST_TRACE_DESCRIPTOR_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

enum descriptor_kind {
    DESCRIPTOR_OTHER, /* or unknown */
    DESCRIPTOR_FILE,
    DESCRIPTOR_PIPE,
    DESCRIPTOR_TERMINAL,
    DESCRIPTOR_ENDLESS, /* /dev/zero, /dev/urandom and the like */
    DESCRIPTOR_STREAM,
    DESCRIPTOR_DATAGRAMS,
};

struct descriptor {
    enum descriptor_kind kind;
    uint64_t inode;
    bool blocks;
    bool is_unix, is_at_urgent_mark;
    double timeout_ns;  /* INFINITY without one, NAN if unknown */
    uint64_t low_water; /* the bytes that a read waits for */
};

/* The timeout is that for writing, or that for reading. */
struct descriptor descriptor_look_up(pid_t process, pid_t thread, int fd, bool for_writing);

/* Its type, inode, devices, size and ctime, from what the kernel knows already: a plain stat()
 * would wait for a FUSE daemon, which may be waiting for its tracer. */
bool descriptor_stat(pid_t thread, int fd, struct stat *file);

/* The same open file, or -1: that takes Linux 5.6, and Docker allows it only with SYS_PTRACE. */
int descriptor_borrow(pid_t process, int fd, uint64_t inode);

static inline bool descriptor_is_socket(const struct descriptor *descriptor)
{
    return descriptor->kind == DESCRIPTOR_STREAM || descriptor->kind == DESCRIPTOR_DATAGRAMS;
}

#endif
