/* `callcost check --init`. */
#ifndef CALLCOST_CLI_INIT_H
#define CALLCOST_CLI_INIT_H

#include "cli/options.h"

/* Counts the probes that the arguments select, shows them, and writes RULES_FILE or adds to it. */
enum exit_status init_rules(const struct options *options, GError **error);

#endif
