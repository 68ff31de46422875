/* Keeps an unwinder up with the code that processes map. */
#ifndef CALLCOST_MEASURE_CODE_H
#define CALLCOST_MEASURE_CODE_H

#include "stack/unwind.h"
#include "trace/event.h"

void code_follow(struct unwinder *unwinder, const struct event *event);

#endif
