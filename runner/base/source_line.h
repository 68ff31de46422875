#ifndef CALLCOST_BASE_SOURCE_LINE_H
#define CALLCOST_BASE_SOURCE_LINE_H

/* Who wrote a piece of code. */
enum author {
    AUTHOR_UNKNOWN,
    AUTHOR_USER,
    AUTHOR_PACKAGE,  /* an installed library or program */
    AUTHOR_STANDARD, /* the language's standard library, or the C library */
    AUTHOR_RUNTIME,  /* the interpreter or virtual machine itself */
};

/* How a frame stands to the system call. */
enum handover {
    HANDOVER_NONE,    /* it is on the stack that makes it */
    HANDOVER_ASKED,   /* on the stack that gave a pool the job */
    HANDOVER_STARTED, /* on the stack that started the thread, process or goroutine */
};

/* A frame of a stack as a person reads it. Texts are interned, or NULL where they are unknown. */
struct source_line {
    const char *function, *file, *object;
    unsigned line; /* or 0 */
    enum author author;
    enum handover handover;
    const char *qualified; /* "Class.method", where `function` lacks the class; in no report */
};

#endif
