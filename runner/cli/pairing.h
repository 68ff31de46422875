/* --versus: gives each probe a twin under each condition, and has the last word on their rows. */
#ifndef CALLCOST_CLI_PAIRING_H
#define CALLCOST_CLI_PAIRING_H

#include "catalog/catalog.h"
#include "cli/options.h"
#include "measure/measure.h"

struct pairing;

/* Reads the conditions, and copies their revisions. Without any it changes nothing. */
struct pairing *pairing_new(const struct options *options, GError **error);
/* Accepts NULL. Its twins go with it. */
void pairing_free(struct pairing *pairing);

/* The probes, each followed by its twins. The caller frees the array. */
GPtrArray *pairing_add_twins(struct pairing *pairing, const GPtrArray *probes);

/* catalog_prepare(), and once more with the working tree's dependencies for what a revision can't
 * build with its own, which may never have been downloaded. */
void pairing_prepare(struct pairing *pairing, struct catalog *catalog, GPtrArray *calls,
                     json_t *runtimes);

/* Where a call went otherwise at a revision, tries it in a copy of the working tree, which shows
 * how much of that is only the place. Commands have such a twin from the start. */
void pairing_control_calls(struct pairing *pairing, struct catalog *catalog,
                           const struct plan *plan, struct report *report);

/* Tells new probes from those that can't be compared, and names the copies' files as the tree's. */
void pairing_conclude(struct pairing *pairing, struct report *report);

#endif
