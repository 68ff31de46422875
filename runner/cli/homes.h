/* The names of a command's files as its output shows them: without the user's or host's name. */
#ifndef CALLCOST_CLI_HOMES_H
#define CALLCOST_CLI_HOMES_H

#include "gate/check.h"

/* The caller frees it. */
char *homes_shown_name(const char *path);
/* Accepts NULL. */
void homes_hide_in_check(struct check *check);
/* The path that such a name stands for: one inside `folder` if that fits, or else this user's
 * on this host. The caller frees it. */
char *homes_real_name(const char *shown, const char *folder);

#endif
