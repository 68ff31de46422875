/* HotSpot's methods as names, files and lines. */
#ifndef CALLCOST_STACK_JAVA_METHOD_H
#define CALLCOST_STACK_JAVA_METHOD_H

#include "stack/java/layout.h"

enum { JAVA_NO_BYTECODE = -1 };

struct java_method {
    uint64_t code, code_size; /* where its bytecodes are */
    bool is_native;
    bool is_hidden; /* from Java's own stack traces: the plumbing of lambdas and method handles */
    bool starts_virtual_thread;
};

/* The methods of one machine that have been seen. */
struct java_methods;

struct java_methods *java_methods_new(const struct jvm *jvm);
void java_methods_free(struct java_methods *methods);

/* The method that is at this address now, or NULL. It is valid until the next call. */
struct java_method *java_method_at(struct java_methods *methods, uint64_t address);

/* It has no line for JAVA_NO_BYTECODE, nor in a class that was compiled without lines. */
const struct frame *java_method_frame(struct java_method *method, int bytecode);

#endif
