/* Follows a command's processes through their forks, execs and ends, for the report's starts and
 * its timeline. It needs no system calls, so it serves a profile too. */
#ifndef CALLCOST_COUNT_PROCESS_TREE_H
#define CALLCOST_COUNT_PROCESS_TREE_H

#include "count/ledger.h"
#include "count/lives.h"

struct process_tree;

/* Those of the event's process as a new reference, or NULL. */
typedef struct arguments *arguments_reader(void *data, const struct event *event);

/* With `sees_launch`, the first process is the command, and has only just begun. */
struct process_tree *process_tree_new(struct ledger *ledger, bool sees_launch,
                                      arguments_reader *read_arguments, void *data);
void process_tree_free(struct process_tree *tree);

/* Before the ledger records the event. */
void process_tree_see(struct process_tree *tree, const struct event *event);

/* Once, after the command's sites have been merged and its `wall_ns` is set. `resolved` holds
 * struct resolved_site *. */
void process_tree_into_result(struct process_tree *tree, const GPtrArray *resolved,
                              struct result *result);

#endif
