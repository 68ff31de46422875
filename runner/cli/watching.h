/* What `trace` and `profile` have in common: each watches a command, or a running process. */
#ifndef CALLCOST_CLI_WATCHING_H
#define CALLCOST_CLI_WATCHING_H

#include "cli/options.h"

enum exit_status watching_run(const struct options *options, bool samples, GError **error);

#endif
