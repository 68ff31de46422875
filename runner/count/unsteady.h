/* Which of a command's system calls are not steady: see report/steady.h. */
#ifndef CALLCOST_COUNT_UNSTEADY_H
#define CALLCOST_COUNT_UNSTEADY_H

#include "count/places.h"

/* How many of the place's, by their name, their files and the code that made them. */
double place_unsteady(const struct place *place, bool ran_alone);

#endif
