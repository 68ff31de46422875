/* Which system calls a probe is charged with: those that repeat in proportion to its calls. */
#ifndef CALLCOST_REPORT_RATES_H
#define CALLCOST_REPORT_RATES_H

#include "report/report.h"

/* The measuring thread's system calls during a number of calls. */
struct sighting {
    double calls;
    struct tally events;
    double others; /* the system calls of other threads and children */
    bool asleep;   /* for three quarters of that time */
};

/* What a runtime does for itself on the measuring thread. */
struct habits {
    char *const *housekeeping; /* the names; or NULL */
    bool has_timers;           /* and a collector, whose work comes at rates of its own */
};

/* Per call, over the last two sightings. */
struct rates {
    struct tally charged;
    struct tally stray; /* the rest: timers, and the runtime's own work */
    double calls;
    bool unsteady;   /* a charged rate was not the same in both */
    bool irregular;  /* or only roughly the same, as when chance decides */
    bool in_doubt;   /* a stray might have been charged, had there been time */
    bool fractional; /* the last sighting had more than whole counts, housekeeping aside */
    double fewest;   /* the events behind the rarest of those fractions */
};

/* Takes two sightings or more, in order. */
struct rates rates_of(const struct sighting *sightings, size_t count, struct habits habits);
void rates_clear(struct rates *rates);

bool is_housekeeping(char *const *housekeeping, const char *name);
/* Whether threads use it to wait for each other, so that timing decides how often it comes. */
bool is_schedulers(const char *name);

#endif
