/* Probes that run in a copy of the project. */
#ifndef CALLCOST_CLI_COPIED_PROBES_H
#define CALLCOST_CLI_COPIED_PROBES_H

#include "catalog/probe.h"
#include "cli/options.h"
#include "compile/project_copy.h"

/* The real path of a probe's project, or with NULL of the run's. The caller frees it. */
char *project_of(const struct options *options, const struct probe *probe);

/* Copies a commit, or with NULL the working tree, and makes it ready to run. */
struct project_copy *copy_for_probes(const struct options *options, struct build_cache *cache,
                                     const char *top, const char *commit, GError **error);

/* Leads its folder, its variables and its texts to the copy. */
void probe_move_to_copy(struct probe *probe, const struct options *options,
                        const struct project_copy *copy);

/* Of a moved call that has run. NULL unless the plain row imports an install of the project; then a
 * source that was edited after the install, or "". The caller frees it. */
char *probe_install_note(const struct probe *probe);

/* Whether the copy's own file of probes has one with the same name or the same text. */
bool copy_has_probe(const struct project_copy *copy, const struct options *options,
                    const struct probe *plain);

/* The files (char *, from the top) that a row was seen to use and git ignores. Programs are left
 * out, since they are most likely the project itself. */
GPtrArray *ignored_files_of(const struct result *row, const char *top);

/* Says so if a moved command is seen to have used no file of its copy. */
void warn_of_unused_copy(struct result *row, const struct probe *probe,
                         const struct project_copy *copy);

/* Says that the row's copy has these from the working tree. */
void warn_of_ignored_files(struct result *row, const GPtrArray *files);

/* Says on a moved probe's row what it had from the working tree in place of the revision's.
 * `taken_pins` is of pins_take_trees(), if its build needed that. */
void warn_of_shared_files(struct result *row, const struct probe *probe,
                          const struct project_copy *copy, const char *taken_pins);

#endif
