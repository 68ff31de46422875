/* Which package made a system call. */
#ifndef CALLCOST_REPORT_PACKAGE_H
#define CALLCOST_REPORT_PACKAGE_H

#include "report/stack_tree.h"

#define USERS_PACKAGE "(your code)"

/* The name of the innermost package on the stack, which is charged with what it has the standard
 * library or an importer do; or USERS_PACKAGE. Interned, and NULL for an empty stack. */
const char *stack_package(const struct stack_node *stack);

/* frame_short_file(), after its package's name where it lacks that: "django/…/base/base.py". The
 * caller frees it. */
char *package_short_file(const struct source_line *frame);

#endif
