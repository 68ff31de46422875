/* The rules' outcomes that a saved report carries under `check`. */
#ifndef CALLCOST_GATE_SAVED_CHECK_H
#define CALLCOST_GATE_SAVED_CHECK_H

#include "gate/check.h"

/* The findings as they were judged then. NULL when the report has none; also, with an error that
 * names the key, when they can't be read. */
struct check *saved_check_read(const struct report *report, GError **error);

#endif
