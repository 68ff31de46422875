/* The files that a command's system calls were about, within a limit on memory. */
#ifndef CALLCOST_COUNT_FILES_H
#define CALLCOST_COUNT_FILES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { FILES_MOST_BYTES = 24 << 20 };

struct file {
    const char *path;          /* absolute; or a kind, such as "pipe" */
    struct file *folder;       /* or NULL */
    bool was_asked, is_stream; /* whether a descriptor of it was a FIFO's or a terminal's */

    /* What findings/ knows of it. */
    bool is_changing;    /* between two questions about it */
    unsigned changes;    /* that the command made to it */
    unsigned flushes;    /* syncs and closes */
    uint64_t changed_by; /* the process that made the last change */
};

/* One site's system calls on one file. */
struct file_use {
    struct file *file;
    struct file_use **list, *next;
    double count;
    double kernel_ns, blocked_ns;
};

struct files;

struct files *files_new(void);
/* In place of FILES_MOST_BYTES. */
void files_limit(struct files *files, size_t bytes);
void files_free(struct files *files);

/* Counts a use in that list, and returns it; NULL if it is new and there is no room. A relative
 * path is taken to start in `folder`, unless that is NULL. */
struct file_use *files_use(struct files *files, struct file_use **list, const char *folder,
                           const char *path);

#endif
