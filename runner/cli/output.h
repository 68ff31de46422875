/* Where a command's results go: standard output, the files of -o, and a CI job's summary. */
#ifndef CALLCOST_CLI_OUTPUT_H
#define CALLCOST_CLI_OUTPUT_H

#include "cli/options.h"
#include "render/render.h"

/* Refuses unknown or unfit formats and unwritable files, touching none. Call it before measuring.
 */
bool output_check(const struct options *options, enum view_kind kind, GError **error);

/* What --by, --sort and --top ask for. */
bool output_listing(const struct options *options, struct listing *listing, GError **error);

/* Whether one of its files is standard output by another name, such as /dev/stdout. */
bool output_names_stdout(const struct options *options);

/* Writes every destination, each file atomically. One that fails doesn't stop the others. */
bool output_write(const struct options *options, const struct view *given, GError **error);

#endif
