/* Reads the words of the programs that a command starts. A secret that only a process of the
 * command knows, by its environment or by its own words, is hidden here: nothing later could tell.
 */
#ifndef CALLCOST_MEASURE_ARGUMENTS_H
#define CALLCOST_MEASURE_ARGUMENTS_H

#include "count/process_tree.h"

/* From each living process that has any to its struct secrets. */
GHashTable *process_secrets_new(void);
void process_secrets_follow(GHashTable *secrets, const struct event *event);

/* Its data is that table. */
arguments_reader arguments_read;

#endif
