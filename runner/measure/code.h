/* Keeps an unwinder up with the code that processes map. */
#ifndef CALLCOST_MEASURE_CODE_H
#define CALLCOST_MEASURE_CODE_H

#include "stack/unwind.h"
#include "trace/event.h"

#include <glib.h>

void code_follow(struct unwinder *unwinder, const struct event *event);
/* Samples miss most calls of mmap, so a change shows only in the size of a process's code. `sizes`
 * keeps that, by its id. */
void code_follow_sample(struct unwinder *unwinder, GHashTable *sizes, const struct event *sample);

/* The name of the variable that a futex is in, or NULL. */
const char *code_lock_of(void *unwinder, const struct event *entry);

#endif
