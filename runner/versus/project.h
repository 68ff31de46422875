/* The user's project, its copies, and the probes that run in those. */
#ifndef CALLCOST_VERSUS_PROJECT_H
#define CALLCOST_VERSUS_PROJECT_H

#include "catalog/probe.h"
#include "versus/copy.h"
#include "versus/versus.h"

struct project {
    const struct versus_options *options;
    struct repository *repository;
    struct build_cache *cache;
    char *folder;       /* a real path within the working tree */
    char **implied_env; /* what tools' own settings add to the options' variables */
};

struct project *project_open(const struct versus_options *options, GError **error);
/* Accepts NULL. Free its copies first. */
void project_free(struct project *project);

/* Copies a commit, or with NULL the working tree, and makes it ready to run. */
struct copy *project_copy(const struct project *project, const char *commit, GError **error);

/* Leads the probe's folder, variables and texts to the copy, and puts it within its fence. */
void project_move_probe(const struct project *project, struct probe *probe, struct copy *copy);

/* Whether the copy's own file of probes has one with the same name or the same text. */
bool project_copy_has_probe(const struct project *project, const struct copy *copy,
                            const struct probe *plain);

/* The files (char *, from the top) that a row was seen to use and git ignores. Programs are left
 * out, since they are most likely the project itself. */
GPtrArray *project_ignored_data(const struct project *project, const struct result *row);

#endif
