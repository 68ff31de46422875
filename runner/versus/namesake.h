/* A probe that runs an installed copy of the project runs the same code at every revision. */
#ifndef CALLCOST_VERSUS_NAMESAKE_H
#define CALLCOST_VERSUS_NAMESAKE_H

#include "versus/rows.h"

/* Of a row in which none of the project's code was seen to run: the project's file, from the top,
 * that has the name of the program or of a package's file that did run; or NULL. The caller frees
 * it. */
char *installed_namesake(const struct result *row, const struct twin *twin);

#endif
