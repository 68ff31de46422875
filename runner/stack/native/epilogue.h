/* An unwinding rule for code that comes without any, as musl does: what the instructions from here
 * to the function's return take off the stack. Only for x86-64, and not for a function that never
 * returns. */
#ifndef CALLCOST_STACK_NATIVE_EPILOGUE_H
#define CALLCOST_STACK_NATIVE_EPILOGUE_H

#include "stack/native/cfi.h"
#include "stack/native/object.h"

/* Of the next instruction to run, after a call or else after a system call. CFI_NONE unless some
 * way leads to a return, and all that do agree. */
struct cfi_rule epilogue_rule_at(const struct object *object, uint64_t address, bool is_after_call);

/* Whether a function could return to this address. Such a rule can be wrong after a call that
 * doesn't return, so the address that it leads to has to pass this. */
bool epilogue_may_return_to(const struct object *object, uint64_t address);

#endif
