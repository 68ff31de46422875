/* What an address in HotSpot's code cache stands for. */
#ifndef CALLCOST_STACK_JAVA_CODE_H
#define CALLCOST_STACK_JAVA_CODE_H

#include "stack/java/method.h"

enum java_code_kind {
    JAVA_UNKNOWN,
    JAVA_INTERPRETER,
    JAVA_CALL_STUB,     /* through which the machine and JNI call Java */
    JAVA_UPCALL_STUB,   /* through which foreign functions do */
    JAVA_STUB,          /* through which compiled code calls the machine or a foreign function */
    JAVA_COMPILED,      /* a method, or the wrapper of a native one */
    JAVA_VIRTUAL_START, /* between a virtual thread and its carrier */
    JAVA_VIRTUAL_REST,  /* stands for those frames of a virtual thread that are still in the heap */
};

/* A place that is returned to. */
struct java_place {
    enum java_code_kind kind;
    uint64_t blob, frame_size;
    GPtrArray *frames; /* struct frame, the innermost first; only of compiled code */
    bool lacks_line;   /* and the methods that are inlined there */
};

struct java_code;

/* Only once Java code has run. */
struct java_code *java_code_new(const struct jvm *jvm, struct java_methods *methods);
void java_code_free(struct java_code *code);

/* Of the frame with this stack pointer. Never NULL, and valid until the next call. */
const struct java_place *java_place_at(struct java_code *code, uint64_t pc, uint64_t sp);

#endif
