/* Reads the words of the programs that a command starts. A secret that only a process of the
 * command knows, by its environment or by its own words, is hidden here: nothing later could tell.
 */
#ifndef CALLCOST_MEASURE_ARGUMENTS_H
#define CALLCOST_MEASURE_ARGUMENTS_H

#include "count/process_tree.h"

struct process_secrets;

/* The variables that callcost sets are left in paths, for the report to hide by their names. */
struct process_secrets *process_secrets_new(char *const *variables);
void process_secrets_free(struct process_secrets *secrets);
void process_secrets_follow(struct process_secrets *secrets, const struct event *event);
/* The path without those that any process has had. It holds until the next call. */
const char *process_secrets_hide_in_path(struct process_secrets *secrets, const char *path);
void process_secrets_warn(const struct process_secrets *secrets, GPtrArray *warnings);

/* Its data is a struct process_secrets. */
arguments_reader arguments_read;

#endif
