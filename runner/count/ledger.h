/* Events into windows: each system call is added to its site, with its paths and its result. Memory
 * grows with different stacks and paths, up to their limits.
 *
 * A command begins with the first execve. As in `strace -c`, one of its system calls counts if it
 * comes back: exit_group doesn't, nor one in which its thread is killed. Its time is kept either
 * way.
 *
 * A sample is booked like an entry, and its thread has to be stopped for the stack unless the
 * sample continues the last. Samples need no other events but EVENT_EXEC and EVENT_END. */
#ifndef CALLCOST_COUNT_LEDGER_H
#define CALLCOST_COUNT_LEDGER_H

#include "count/caller.h"
#include "report/report.h"

enum { MOST_COMMAND_STACKS = 200000 };

struct ledger {
    struct lookups lookups;
    struct caller *caller; /* NULL for a command */
    struct window *window;
    bool has_begun; /* set it for a command that is running already, or is sampled */
    double processes, threads;
    double past_limit;            /* system calls whose stacks were not read */
    struct pending_call returned; /* what the last event was the result of; or without a site */

    struct raw_site *launch; /* the first execve, until its program is known */
    GHashTable *live_threads, *live_processes;
    GPtrArray *paths; /* of the present event */
};

void ledger_init(struct ledger *ledger, struct lookups lookups, struct caller *caller);
/* Before a command's window is freed. */
void ledger_clear(struct ledger *ledger);

/* Records in this window from now on; a call's may be NULL, for nowhere. */
void ledger_turn_to(struct ledger *ledger, struct window *window);
void ledger_record(struct ledger *ledger, const struct event *event);

/* The site of a command's EVENT_BIRTH, or of its EVENT_EXEC before that is recorded; or NULL. A
 * sampled exec has left its stack behind, so its site has only the program that it ends. */
const struct raw_site *ledger_site_of_start(struct ledger *ledger, const struct event *event,
                                            const char *program);

#endif
