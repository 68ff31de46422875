/* Copies of files and folders from one tree to the same place in another. */
#ifndef CALLCOST_BASE_MIRROR_H
#define CALLCOST_BASE_MIRROR_H

#include "base/error.h"

/* Makes `name` below `to` what it is below `from`, with its modes and times. A file of the same
 * size and time is left as it is. Links into `from` lead into `to`, and others to where they led.
 * Both folders are absolute. */
bool mirror(const char *from, const char *to, const char *name, GError **error);

#endif
