/* Rules on the way through a measuring command. */
#ifndef CALLCOST_CLI_EXPECT_H
#define CALLCOST_CLI_EXPECT_H

#include "catalog/catalog.h"
#include "cli/options.h"
#include "gate/check.h"

/* Parses --expect into rules about the selected probes, and adds to `probes` the references that
 * ratio rules need. The list is empty without --expect, and NULL on a bad rule. */
GPtrArray *expect_rules(const struct options *options, struct catalog *catalog, GPtrArray *probes,
                        GError **error);

/* The same about one row. */
GPtrArray *expect_rules_about(const struct options *options, const char *id, GError **error);

/* Refuses a rule about a system call that neither this system nor the report (or NULL) knows: with
 * a misspelt name, `syscalls.NAME == 0` could never fail. */
bool expect_known_names(const GPtrArray *rules, const struct report *report, GError **error);

/* Adds the probe's reference to `probes`, whose order the caller then restores. */
void expect_add_reference(struct catalog *catalog, const struct probe *probe, GPtrArray *probes);

#endif
