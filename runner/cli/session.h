/* The steps that the measuring commands share. */
#ifndef CALLCOST_CLI_SESSION_H
#define CALLCOST_CLI_SESSION_H

#include "catalog/catalog.h"
#include "cli/options.h"
#include "measure/command.h"
#include "measure/measure.h"

/* The catalog as the options shape it. */
struct catalog *session_catalog(const struct options *options, GError **error);

/* The probes that the arguments, --all and -f select; without any of those, `fallback` (patterns,
 * or NULL for the default nine).
 * `title`, unless NULL, gets that of the file, for the caller to free. */
GPtrArray *session_select(const struct options *options, struct catalog *catalog,
                          char *const *fallback, char **title, GError **error);

/* Prepares and measures the probes. NULL only for wrong usage: a probe's faults are in its row. */
struct report *session_measure(const struct options *options, struct catalog *catalog,
                               GPtrArray *probes, GError **error);

/* Takes over the report, and returns it without secrets and names; or NULL. */
struct report *session_hide(struct report *report, const struct options *options);

/* A report of the command after --, whose row is TRACE_ID or PROFILE_ID. NULL where
 * measure_commands() fails. */
struct report *session_trace(const struct options *options, const struct command_plan *plan,
                             GError **error);

/* EXIT_FAULT when a row failed or a runtime that had to be there is missing. `probes` may be NULL.
 */
enum exit_status session_status(const struct report *report, const GPtrArray *probes);

/* All of a run after selection: checks the outputs, measures, judges --expect, and writes. */
enum exit_status session_run(const struct options *options, struct catalog *catalog,
                             GPtrArray *probes, GError **error);
/* The same, with parallel copies of each probe. */
enum exit_status session_run_copies(const struct options *options, struct catalog *catalog,
                                    GPtrArray *probes, const struct scale_plan *scale,
                                    GError **error);

#endif
