/* Which of a runtime's code works for the runtime itself, and not for the program: the owners.yml
 * of a guest, which docs/porting.md explains. */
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
    bool is_idle; /* what a rule on waits says in place of an owner */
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
