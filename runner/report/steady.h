/* The steady part of a command's system calls: those that its code and its files decide, and not
 * scheduling, memory or the clock. One run has to tell, so it goes by what each system call is for,
 * what it was made on, and whose code made it. */
#ifndef CALLCOST_REPORT_STEADY_H
#define CALLCOST_REPORT_STEADY_H

#include "report/report.h"

/* What is known of a run. Two runs are judged alike, by what holds for both. */
enum evidence {
    RAN_ALONE = 1 << 0,  /* it started no thread and no child */
    HAS_STACKS = 1 << 1, /* and paths, so that its sites have their `unsteady` */
};

/* For the row of a command that was counted. */
unsigned steady_evidence(const struct result *result);
/* Sets `syscalls.steady` of any row that can have it. */
void steady_derive(struct result *result);

/* How many of the site's system calls are steady. */
double site_steady(const struct site *site, unsigned evidence);

/* What a system call is for. */
enum purpose { FOR_THE_PROGRAM, FOR_WAITING_OR_MEMORY, FOR_THREADS, FOR_TAKING, FOR_GIVING };
enum purpose purpose_of(const char *interned);
bool name_can_be_steady(const char *interned, unsigned evidence);
/* Whether the machine has a say in how often it comes, whatever the code: as in a wait or the
 * heap's growth, and not in a sleep. */
bool name_follows_machine(const char *name);

#endif
