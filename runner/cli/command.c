#include "cli/command.h"

const struct command *const commands[] = {
    &command_run,     &command_list,  &command_eval,  &command_ffi,     &command_trace,
    &command_profile, &command_scale, &command_check, &command_compare, &command_report,
    &command_env,     &command_vdso,  NULL,
};
