/* The files that a process has mapped as code, and the way to them through its own root. That
 * is the very file, also after it was renamed or deleted; but only root can read a library that was
 * deleted before it was first seen. */
#ifndef CALLCOST_STACK_NATIVE_MAPPINGS_H
#define CALLCOST_STACK_NATIVE_MAPPINGS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct mapping {
    uint64_t start, end, offset;
    uint64_t device, inode;
    const char *path; /* interned. By now it may lead to another file, or to none */
};

/* struct mapping, ascending, the vDSO included. NULL with an error of G_FILE_ERROR. */
GArray *mappings_read(pid_t thread, GError **error);

/* A descriptor of the very file that is mapped, or -1. `likely` is tried first, unless it is -1. */
int mapping_open(const struct mapping *mapping, pid_t thread, int likely);

/* Its path as the process would name it, which differs after chroot. Interned. */
const char *mapping_own_path(const struct mapping *mapping, pid_t thread);

/* Opens a regular file below the thread's root, or else below ours; -1 if neither has it. */
int root_open(pid_t thread, const char *path);
/* Whether anything has that path below the thread's root. */
bool root_has(pid_t thread, const char *path);

#endif
