/* The files by which a project pins its dependencies, in a copy and in the working tree. */
#ifndef CALLCOST_VERSUS_PINS_H
#define CALLCOST_VERSUS_PINS_H

#include "versus/copy.h"

/* Learns their names from each language's locks.yml. It comes before the rest. */
bool pins_read(GError **error);

/* A library's lock file is often ignored, and its build would otherwise choose anew. */
void pins_take_untracked(struct copy *copy);

/* For a runtime that builds what is pinned: puts the working tree's pins, from the project's folder
 * up, in the place of the copy's. Returns one that the copy has from there now, or NULL. */
const char *pins_take_trees(struct copy *copy, const char *project, const char *language);

/* A file, from the top, that only an installer reads, that differs in the copy, and by which
 * nothing was installed there; or NULL. `language` is NULL for a command, which may be in any. The
 * caller frees it. */
char *pins_ignored(const struct copy *copy, const char *project, const char *language);

#endif
