/* Where callcost's own files are, relative to the program, in a build tree or installed. */
#ifndef CALLCOST_BASE_PATHS_H
#define CALLCOST_BASE_PATHS_H

#include <glib.h>
#include <stdbool.h>
#include <time.h>

void paths_init(const char *argv0);

/* The absolute path of a file in lib/callcost, such as "callcost-worker", "guests" or "include".
 * It need not exist. The caller frees it. */
char *paths_own_file(const char *name);

/* What follows the folder in the path, from its slash on; NULL for a path outside. */
const char *paths_below(const char *path, const char *folder);

/* The first of the folders (char *) that is the path or holds it; or NULL. */
const char *paths_find_holder(const GPtrArray *folders, const char *path);

/* The absolute path without links, as far as it exists. The caller frees it. */
char *paths_real(const char *path);

/* Negative, zero or positive, like strcmp(). */
int file_times_compare(struct timespec a, struct timespec b);

/* Whether the folder has something of that name. */
bool paths_exist_in(const char *folder, const char *name);

bool paths_are_one_file(const char *path, const char *other);

#endif
