/* What system calls cost: how many there were, and how long they took. */
#ifndef CALLCOST_REPORT_COST_H
#define CALLCOST_REPORT_COST_H

#include "report/report.h"

/* A sample has no count, and a call's site no times: those are NAN. */
struct cost {
    double count, kernel_ns, waiting_ns;
    double idle_ns; /* asleep in a wait for work, which holds nothing up */
};

enum unit { UNIT_TIME, UNIT_COUNT };

struct cost cost_of_site(const struct site *site);
/* `sites` holds struct site *. */
struct cost cost_of_sites(const GPtrArray *sites);
void cost_add(struct cost *sum, struct cost more);
/* Its time leaves out idle waits. */
double cost_in(struct cost cost, enum unit unit);

/* Whether the result's sites tell that. */
bool row_has_unit(const struct result *result, enum unit unit);

#endif
