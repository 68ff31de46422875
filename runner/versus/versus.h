/* --versus: gives each probe a twin under each condition, and has the last word on their rows.
 * Twins are measured like any other probe. A revision's twin runs in a copy of the project, and is
 * held against one that runs in a copy of the working tree, so that the place favours neither. */
#ifndef CALLCOST_VERSUS_VERSUS_H
#define CALLCOST_VERSUS_VERSUS_H

#include "catalog/catalog.h"

struct versus_options {
    char **conditions, **env; /* both end with NULL */
    const char *build;        /* the command for each copy; or NULL */
    const char *file;         /* that the probes are from; or NULL */
    void (*notify)(const char *text);
    void (*progress)(const char *doing);
};

struct pairing;

/* Reads the conditions, and finds their commits. Without any, nothing here has an effect. */
struct pairing *pairing_new(struct versus_options options, GError **error);
/* Accepts NULL. Its twins go with it, and so does whatever still runs in a copy. */
void pairing_free(struct pairing *pairing);

/* The probes, each followed by its twins; NULL where a copy can't be made. The caller frees the
 * array. */
GPtrArray *pairing_add_twins(struct pairing *pairing, const GPtrArray *probes, GError **error);

/* catalog_prepare(), and once more with the working tree's dependencies for what a revision can't
 * build with its own, which may never have been downloaded. */
void pairing_prepare(struct pairing *pairing, struct catalog *catalog, GPtrArray *calls,
                     json_t *runtimes);

/* Gives the copies the data that plain calls were seen to use and git ignores, such as .env.
 * Returns whether a copy lacked any, so that the calls have to be measured again. */
bool pairing_share_data(struct pairing *pairing, const struct report *report);

/* Tells new probes from those that can't be compared, and names the copies' files as the tree's. */
void pairing_conclude(struct pairing *pairing, struct report *report);

#endif
