/* A first callcost.yml, from what a report observed. */
#ifndef CALLCOST_GATE_STARTER_H
#define CALLCOST_GATE_STARTER_H

#include "report/report.h"

/* The text of `expect`, with rules that all the reports pass; NULL when nothing in them can be held
 * to a rule. The first has every probe, and the others have further runs of its commands. The
 * caller frees it. */
char *starter_rules(const GPtrArray *reports);

/* Its texts are UTF-8. */
struct starter_command {
    const char *id;
    char *const *run, *const *env, *const *secrets;
};

/* A whole file with those rules, and the command unless that is NULL. The caller frees it. */
char *starter_file(const char *rules, const struct starter_command *command);

#endif
