/* When the files that a command asked about last changed, whoever changed them. */
#ifndef CALLCOST_MEASURE_CHANGE_TIMES_H
#define CALLCOST_MEASURE_CHANGE_TIMES_H

#include "trace/event.h"

struct change_times;

struct change_times *change_times_new(void);
void change_times_free(struct change_times *times);

/* Once the command has mounts or a root of its own, a path may mean another file than it does to
 * callcost, and one that is out of reach after the run. It is then looked up as it is asked for. */
void change_times_see(struct change_times *times, const struct event *event);

/* The ctime of the file at that absolute path, as a date; or 0. */
double change_time_ns(struct change_times *times, const char *path);

#endif
