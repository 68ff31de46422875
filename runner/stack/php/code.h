/* PHP's functions and their instructions, which it calls ops: names, files and lines. */
#ifndef CALLCOST_STACK_PHP_CODE_H
#define CALLCOST_STACK_PHP_CODE_H

#include "stack/language.h"
#include "stack/php/layout.h"

/* The end of a zend_op. */
struct php_op {
    uint32_t line;
    uint8_t code;
};

enum { PHP_OP_SIZE = 32 };
enum { PHP_INCLUDE = 73, PHP_ECHO = 136, PHP_HANDLE_EXCEPTION = 149, PHP_YIELD_FROM = 166 };

/* All zero for memory that isn't there. */
struct php_op php_op_at(struct stopped *stopped, uint64_t address);

/* Those of one process. */
struct php_codes;

struct php_codes *php_codes_new(const struct php_layout *layout);
void php_codes_free(struct php_codes *codes);

/* False if that is no function. The frame has a line only if `op` is one of the function's, and is
 * NULL for the nameless functions that PHP itself puts on the stack, as at a fiber's bottom. */
bool php_frame_at(struct php_codes *codes, struct stopped *stopped, uint64_t function, uint64_t op,
                  const struct frame **frame);

#endif
