/* What the unwinder asks of the file for a language, and what that file may use.
 *
 * A reader looks at a process from outside. Only the thread in question is stopped, and the runtime
 * may not have started yet, or be shutting down: so a reader checks what it reads, and rather gives
 * no frame than a wrong one. */
#ifndef CALLCOST_STACK_LANGUAGE_H
#define CALLCOST_STACK_LANGUAGE_H

#include "stack/native/object.h"
#include "stack/stopped.h"
#include "stack/walk.h"

/* The program or library that holds a runtime, in one process. */
struct loaded {
    pid_t process;
    struct object *object;
    uint64_t bias; /* an address in the process, less that in the file */
};

enum step_result {
    STEP_NATIVE,    /* not the language's frame; `stopped` is as it was */
    STEP_TO_CALLER, /* pc, stack pointer and frame pointer are now those of the caller */
    STEP_OUTERMOST, /* the stack ends here */
    STEP_LOST,      /* it goes on, but can't be read */
};

/* Each is a row of the table in languages.c. */
struct language {
    /* Only the object that holds the runtime defines this. */
    const char *symbol;
    /* A function of the runtime that is kept between the language's frames, since it tells whose
     * work those above it are; or NULL. */
    const char *kept_function;
    /* A native thread may go on to run another of the language's threads. */
    bool reuses_threads;

    /* Returns what is kept for the process, or NULL with a sentence that says why its frames can't
     * be read. It is called once the object is mapped, which is before it is relocated or has run,
     * so it reads the file only. A child of fork and a process after exec get a state of their own.
     */
    void *(*open)(const struct loaded *runtime, const char **why_not);
    void (*close)(void *state);

    /* For a runtime whose frames are on the native stack; or NULL. It is offered every frame, the
     * innermost first: stopped->pc is the address that will be returned to, and `native` has no
     * `file` in code that was made at run time. It calls walk_add() for what it finds there. After
     * STEP_TO_CALLER, native unwinding goes on with whatever the registers then hold. */
    enum step_result (*step)(void *state, struct stopped *stopped, const struct frame *native,
                             struct walk *walk);

    /* For a runtime that keeps its frames elsewhere; or NULL. It is called after the native stack
     * has been walked, with the thread's own registers, and calls walk_place(). */
    void (*list)(void *state, struct stopped *stopped, struct walk *walk);
};

/* Where the process has a function or variable of the runtime's, or 0. */
uint64_t loaded_symbol(const struct loaded *runtime, const char *symbol);

/* The one frame with these parts. The texts are copied; either may be NULL, and the line 0. Readers
 * keep the result, which stays valid, since this takes three look-ups. */
const struct frame *language_frame(const char *function, const char *file, unsigned line,
                                   enum author author);
/* The same of a line whose texts are interned. */
const struct frame *language_frame_of(struct source_line source);

#endif
