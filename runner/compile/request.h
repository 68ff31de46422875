/* What a guest's `compile` program is asked. docs/porting.md has the format. */
#ifndef CALLCOST_COMPILE_REQUEST_H
#define CALLCOST_COMPILE_REQUEST_H

#include "compile/generator.h"

/* The units and the scope's folders, as JSON. The caller frees it. */
char *request_text(const GPtrArray *units, const struct scope *scope);

#endif
