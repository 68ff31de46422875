/* Which of a runtime's code works for the runtime itself, and not for the program: the owners.yml
 * of a guest, which serves calls and whole commands alike. docs/porting.md has an example.
 *
 * Under `owners`, each rule names an owner. The first rule that matches decides.
 *   program     the user's code asked for it; also the owner where no rule matches
 *   collector   the heap, the compiler, and whatever else may have work at any time
 *   scheduler   it has work only where there are several threads
 *   event_loop  the loop's own waiting, which within a call that awaits is the call's
 *
 * `frames` lists the runtime's own frames. From the system call, the search goes outward through
 * those and the C and C++ libraries, up to and including the first other frame. A rule has to begin
 * at one of these, so the program's code isn't the runtime's just because the runtime called it. In
 * a whole command, the file applies to a stack where that search meets one of `frames`.
 *
 * In a rule:
 *   FUNCTION, FUNCTION@OBJECT
 *               a frame, or several in a row. Each is a glob with * and [...]; ? is a name that is
 *               unknown
 *   A | B       either
 *   A < B       A called by B
 *   ...         any frames, or none. At the beginning, it lets the rule match anywhere in the stack
 *   START       the outer end of a stack that was read whole. Any other ends with ?@?, as at code
 *               that was made at run time
 *   WHEN in A   only for a system call of that name, or in one of the circumstances below; several
 *               are separated by |
 *
 * The circumstances:
 *   wake          a futex call that wakes another thread
 *   first-thread  a thread that the worker had before any setup, except the one making the calls
 *   whole-stack   any system call. It lets the rule look beyond the language's own frames, where
 *                 the native stack ends
 *   command       a whole command's system calls, but not for waiting, memory, clocks or threads
 *
 * A waits.yml has only rules, each of which says `idle` or `busy`. Such a rule may also name the
 * language's own frames, as FUNCTION@FILE. It begins at any native frame, or at the innermost frame
 * of the language. The files of languages with an owners.yml come before those for native code.
 *
 * tests/unit/test_owners.c tests each language's owners on typical stacks, and
 * tests/fixtures/waits/ has a program for each language, whose lines say what their waits are. */
#ifndef CALLCOST_CATALOG_RUNTIME_CODE_H
#define CALLCOST_CATALOG_RUNTIME_CODE_H

#include <glib.h>
#include <stdbool.h>

enum code_owner {
    OWNER_PROGRAM,
    OWNER_COLLECTOR,  /* and compiler */
    OWNER_SCHEDULER,  /* it has work only where there are several threads */
    OWNER_EVENT_LOOP, /* its waiting, which within a call that awaits is the call's */
};

static inline bool owner_is_runtime(enum code_owner owner)
{
    return owner == OWNER_COLLECTOR || owner == OWNER_SCHEDULER;
}

/* FUNCTION@OBJECT. An array of them matches what any of them does. */
struct frame_glob {
    char *function, *object;
};

struct owner_rule {
    char **when;      /* system calls and circumstances, one of which has to hold; or NULL */
    GPtrArray *chain; /* of arrays of struct frame_glob, the innermost first; an empty one is ... */
    enum code_owner owner;
    bool is_idle, is_sleep; /* what a rule on waits says in place of an owner */
};

/* Zeroed, it leaves everything to the program. */
struct runtime_code {
    GArray *frames;   /* struct frame_glob: those that the search for a rule goes through */
    GPtrArray *rules; /* struct owner_rule * */
    GPtrArray *waits; /* likewise, from its waits.yml; only runtime_codes_read() reads them */
    bool collector, scheduler, event_loop; /* whether some rule has that owner */
    bool first_threads;                    /* and whether one asks for such a thread */
};

#define WHEN_WAKE "wake"
#define WHEN_FIRST_THREAD "first-thread"
#define WHEN_COMMAND "command"
#define WHEN_WHOLE_STACK "whole-stack"

struct node;
/* Clear `code` also after an error. */
bool runtime_code_parse(const struct node *root, struct runtime_code *code, GError **error);
/* Likewise from a guest's folder, which need not have the file. */
bool runtime_code_read(const char *folder, struct runtime_code *code, GError **error);
void runtime_code_clear(struct runtime_code *code);

/* Those of all guests, as an array of struct runtime_code. */
GArray *runtime_codes_read(GError **error);

#endif
