/* Where in the user's text an error was thrown. */
#ifndef CALLCOST_CATALOG_THROWN_H
#define CALLCOST_CATALOG_THROWN_H

#include "catalog/probe.h"

/* A worker's error, or its last words, may have "FILE:LINE: " of the generated file. This gives it
 * with the user's own place there, such as "before:2: ", or with none. The caller frees it. */
char *thrown_in_users_text(const struct probe *probe, const char *error);

#endif
