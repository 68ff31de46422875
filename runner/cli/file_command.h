/* A command as `check --init` writes it into a file: with names in place of its secrets. */
#ifndef CALLCOST_CLI_FILE_COMMAND_H
#define CALLCOST_CLI_FILE_COMMAND_H

#include "cli/options.h"
#include "report/report.h"

/* The values of a probe's keys of these names. */
struct file_command {
    char **run, **env, **secrets;
};

/* The one after --. */
struct file_command file_command_given(const struct options *options);
/* That of a row. All is NULL where its call is no command. */
struct file_command file_command_saved(const struct report *report, const struct result *row);
void file_command_clear(struct file_command *command);

#endif
