/* All of the C++ library takes seconds to compile, so the common names bring just their headers. */
#ifndef CALLCOST_GUESTS_CPP_COMPILE_HEADERS_H
#define CALLCOST_GUESTS_CPP_COMPILE_HEADERS_H

#include "compile/units.h"

/* Adds to the unit's imports. */
void cpp_add_headers(struct unit *unit);

#endif
