/* Reports end up in public places, so they name no user and no host. */
#ifndef CALLCOST_MACHINE_PRIVACY_H
#define CALLCOST_MACHINE_PRIVACY_H

#include <jansson.h>

/* {"NAME": value} for a list of NAME=VALUE, with null in place of every value that reports must
 * not hold. Accepts NULL. A new reference. */
json_t *privacy_public_env(char *const *assignments);

/* A copy of any text, with $NAME for the value of each private variable. Accepts NULL for them. A
 * value of under four bytes stays: it is no secret, and would take line numbers with it. */
char *privacy_hide_values(const char *text, char *const *assignments);

/* A copy of any text, with ~ for each home folder in it. The caller frees it. */
char *privacy_hide_homes(const char *text);

#endif
