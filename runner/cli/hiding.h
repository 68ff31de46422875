/* Takes out of a report what must not be published: secrets, and the user's and host's names. */
#ifndef CALLCOST_CLI_HIDING_H
#define CALLCOST_CLI_HIDING_H

#include "catalog/probe.h"
#include "cli/options.h"
#include "machine/secrets.h"

/* Edits every text of a fresh report's JSON. A text under a key that it doesn't know is taken for
 * prose, and a list of texts for a command's words. `probes` holds struct probe *. */
void hide_in_report(json_t *report, const struct options *options, const GPtrArray *probes);
/* The same for one from a file, which may be anything. */
void hide_in_saved(json_t *report);

/* Hides only secrets, since the user has to find the files. Accepts NULL for the error. */
void hide_in_error(GError *error, const struct options *options);

/* Those that the command line and the environment hold. */
struct secrets *secrets_of_options(const struct options *options);
void secrets_add_probe(struct secrets *secrets, const struct probe *probe);

#endif
