/* A whole command's events, counted by system call, program and stack.
 *
 * As in `strace -c`, a system call counts if it comes back: exit_group doesn't, nor one in which
 * its thread is killed. Memory grows with distinct stacks and paths, up to their limits. */
#ifndef CALLCOST_COUNT_CENSUS_H
#define CALLCOST_COUNT_CENSUS_H

#include "count/files.h"
#include "count/habits.h"
#include "report/tally.h"
#include "stack/frame.h"
#include "trace/event.h"

enum { CENSUS_MOST_SPOTS = 200000 };

/* The system calls of one name that one program made from one stack. */
struct spot {
    const char *name, *program; /* interned; the program may be NULL */
    const struct stack *stack;  /* or NULL */
    double count;
    struct tally errors;
    struct file_use *uses; /* a list */
    double unreadable;     /* of them, those whose stack or paths the kernel refused */
    bool lost_paths;       /* there was no room for some */
    double avoidable[HABITS];
};

/* What the census may ask about a stopped thread. Without `stack`, it only counts. */
struct census_lookups {
    const struct stack *(*stack)(void *data, const struct event *entry);
    bool (*paths)(const struct event *entry, GPtrArray *paths);
    bool (*is_named)(const struct event *entry); /* its paths, and not those of descriptors */
    char *(*folder)(pid_t thread);               /* its current one, or NULL */
    const char *(*program)(pid_t thread);        /* interned, or NULL */
    void *data;
};

struct census {
    struct census_lookups lookups;
    GPtrArray *spots; /* struct spot *, in the order in which they came */
    struct files *files;
    double processes, threads;
    double past_limit; /* system calls whose stacks were not read */

    GHashTable *spot_index, *live_threads, *live_processes;
    GPtrArray *paths; /* of the present event */
};

/* All before the first execve is passed over. */
struct census *census_new(struct census_lookups lookups);
void census_free(struct census *census);
void census_book(struct census *census, const struct event *event);

#endif
