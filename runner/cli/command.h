/* One file of this folder for each command: parse, call, print. */
#ifndef CALLCOST_CLI_COMMAND_H
#define CALLCOST_CLI_COMMAND_H

#include "cli/options.h"
#include "render/render.h"

struct command {
    const char *name;
    const char *usage;    /* what follows the name */
    const char *summary;  /* one short line */
    const char *details;  /* a paragraph for --help, within 80 columns */
    const char *examples; /* lines, each indented by two spaces */
    unsigned groups;      /* enum option_group */
    enum view_kind view;  /* what it shows, where that is not a run */
    /* When it sets *error, main() prints that and exits with the larger of the two statuses. */
    enum exit_status (*run)(const struct options *options, GError **error);
};

extern const struct command command_run, command_list, command_eval, command_ffi, command_trace,
    command_profile, command_scale, command_check, command_compare, command_report, command_env,
    command_vdso;

/* NULL ends the list. */
extern const struct command *const commands[];

#endif
