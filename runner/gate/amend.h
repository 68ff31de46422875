/* Adds to a callcost.yml that exists. Whole lines are put in, and no other is touched. */
#ifndef CALLCOST_GATE_AMEND_H
#define CALLCOST_GATE_AMEND_H

#include "base/yaml.h"
#include "gate/starter.h"

/* Takes from the starters each rule on a field that the file has a rule on for that probe. */
void amend_drop_known(const struct node *root, const GPtrArray *starters);

/* The text, whose tree is `root`, with the rules and the command, which may be NULL. The caller
 * frees it, and sees whether it still parses: lines can't go into a map in braces. */
char *amend_text(const char *text, const struct node *root, const GPtrArray *starters,
                 const struct starter_command *command);

#endif
