/* The offsets that differ between the releases of PHP. */
#ifndef CALLCOST_STACK_PHP_LAYOUT_H
#define CALLCOST_STACK_PHP_LAYOUT_H

#include "stack/native/object.h"

struct php_layout {
    const char *build_id;              /* which an extension has to match to be loaded */
    unsigned current_frame;            /* in zend_executor_globals */
    unsigned op_count, ops, file;      /* in zend_op_array */
    unsigned placeholder_in_generator; /* zend_generator's execute_fake */
};

/* NULL with a sentence that says why this build can't be read. */
const struct php_layout *php_layout_of(const struct object *runtime, const char **why_not);

#endif
