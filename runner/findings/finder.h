/* Findings: what a program could do without, with the time that it would save. The finder shows
 * each system call to every kind (kind.h), and keeps their clues within a limit on memory. */
#ifndef CALLCOST_FINDINGS_FINDER_H
#define CALLCOST_FINDINGS_FINDER_H

#include "count/sites.h"
#include "trace/event.h"

struct finder;
struct sockets;

/* For one window, which has to outlive it. */
struct finder *finder_new(const struct window *window, struct sockets *sockets);
/* Accepts NULL. */
void finder_free(struct finder *finder);

/* Takes every event after the ledger has, with the ledger's `returned`. */
void finder_see(struct finder *finder, const struct event *event, const struct pending_call *call);

/* struct waste *, the largest first. `resolved` are the window's sites, and know where they were
 * merged. `starts` are a command's, or NULL. `entry_ns` is what the cheapest system call takes. */
GPtrArray *finder_conclude(struct finder *finder, const GPtrArray *resolved, const GArray *starts,
                           const struct resolver *resolver, double entry_ns);

#endif
