/* Which package made a system call. */
#ifndef CALLCOST_REPORT_PACKAGE_H
#define CALLCOST_REPORT_PACKAGE_H

#include "report/stack_tree.h"

#define USERS_PACKAGE "(your code)"

/* The name of the innermost package on the stack, which is charged with what it has the standard
 * library or an importer do; or USERS_PACKAGE. Interned, and NULL for an empty stack. */
const char *stack_package(const struct stack_node *stack);

#endif
