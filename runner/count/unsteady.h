/* Which of a command's system calls are not steady: see report/steady.h. */
#ifndef CALLCOST_COUNT_UNSTEADY_H
#define CALLCOST_COUNT_UNSTEADY_H

#include "count/sites.h"

/* How many of the site's, by their name, their files and the code that made them. */
double site_unsteady(const struct resolved_site *resolved, bool ran_alone);

#endif
