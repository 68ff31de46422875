/* The callcost.yml that `check --init` makes, or adds to. */
#ifndef CALLCOST_CLI_RULES_FILE_H
#define CALLCOST_CLI_RULES_FILE_H

#include "base/error.h"
#include "gate/starter.h"

/* Makes it, empty, before a command runs: one that looks through its folder, as a search for tests
 * does, will find it there from now on. It goes again when callcost ends without writing it. */
bool rules_file_claim(GError **error);
bool rules_file_write(const char *text, GError **error);
void rules_file_release(void);

/* Whether it can be read as rules, or has none yet. Sets *has_probes. */
bool rules_file_check(bool *has_probes, GError **error);
/* Adds the command, unless it is NULL or there already, and the rules that the file lacks. The
 * starters are left with those. */
bool rules_file_amend(const GPtrArray *starters, const struct starter_command *command,
                      GError **error);

#endif
