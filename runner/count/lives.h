/* The lives of a command's processes: a sum for each program and site, and the longest ones singly.
 * Memory is bounded, however many there are. */
#ifndef CALLCOST_COUNT_LIVES_H
#define CALLCOST_COUNT_LIVES_H

#include "count/window.h"
#include "report/starts.h"

/* A program's words as they were read. It is a GRcBox. */
struct arguments {
    uint64_t digest;     /* of them all, with their secrets */
    unsigned count, all; /* how many `text` has, each with its NUL; and how many there were */
    char text[];
};

/* The time that one process spent in one program. */
struct life {
    uint64_t number, parent; /* from 1, in the order in which they were met; 0 for no parent */
    pid_t pid;
    const char *program;
    struct arguments *arguments; /* or NULL */
    const struct raw_site *site; /* or NULL */
    bool is_start;               /* and neither the command itself nor already running */
    bool is_fork, runs_on;
    double start_ns, end_ns; /* the former is NAN where it was already running */
    double with_children_ns;
};

struct lives;

struct lives *lives_new(void);
void lives_free(struct lives *lives);

void arguments_release(struct arguments *arguments);

/* Takes over the arguments. */
void lives_add(struct lives *lives, struct life life);

/* `indexes` leads from a raw site to its index in the result, plus 1. The longest come first. */
GArray *lives_as_starts(const struct lives *lives, GHashTable *indexes);
struct timeline *lives_as_timeline(const struct lives *lives, GHashTable *indexes);

#endif
