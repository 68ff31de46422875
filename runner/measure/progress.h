/* How long a run has left. Each piece of work has a usual length, and each stage learns how
 * far this run is from that: a call that sleeps is slow to count, and no slower to time. */
#ifndef CALLCOST_MEASURE_PROGRESS_H
#define CALLCOST_MEASURE_PROGRESS_H

#include "catalog/probe.h"

enum stage {
    STAGE_VDSO,
    STAGE_COUNT,
    STAGE_FIRST_ROUND,
    STAGE_ROUND,
    STAGE_DETAIL,
    STAGE_SCALE,
    STAGES
};

/* All in seconds, and 0 at first. */
struct progress {
    double planned[STAGES], done[STAGES]; /* in usual lengths */
    double spent[STAGES];
    enum stage stage; /* of the piece that is under way */
    double usual, began;
    unsigned granted_round;
};

/* The usual length of a piece. */
double stage_seconds(enum stage stage, const struct probe *probe);

/* Ends the piece that was under way, and begins one of that usual length at the time `now`. Returns
 * the seconds that are left. */
double progress_begin(struct progress *progress, enum stage stage, double usual, double now);

/* Plans a round beyond the usual ones, which `most_rounds` may follow in turn. */
void progress_grant(struct progress *progress, double usual, unsigned round, unsigned most_rounds);

#endif
