/* What --remote changes in a measuring command. Each of these does nothing without that option. */
#ifndef CALLCOST_CLI_REMOTE_H
#define CALLCOST_CLI_REMOTE_H

#include "catalog/catalog.h"
#include "cli/options.h"

/* Refuses the options that can't apply, reaches the remote worker, and makes its probes the ones
 * that a catalog with these options has. */
bool remote_begin(const struct options *options, struct catalog_options *catalog, GError **error);

/* Adds to the error of a pattern that selects nothing. */
void remote_explain_selection(const struct options *options, GError **error);

/* Hangs up, once all is measured. */
void remote_end(void);

#endif
