/* Tells the probes of a finished build how their worker is started and loads them. */
#ifndef CALLCOST_COMPILE_LAUNCH_H
#define CALLCOST_COMPILE_LAUNCH_H

#include "compile/reply.h"
#include "compile/runtime.h"

/* Sets the program, handle and loop of each of the units' probes. Equal programs are one, kept in
 * `programs`, so that their probes share a worker. */
void launch_assign(const struct runtime *runtime, const struct reply *reply, const GPtrArray *units,
                   const struct scope *scope, GPtrArray *programs);

#endif
