/* Where a process has its code, and the runtimes among it. */
#ifndef CALLCOST_STACK_CODE_MAP_H
#define CALLCOST_STACK_CODE_MAP_H

#include "stack/language.h"
#include "stack/native/cfi.h"
#include "stack/sleep_stop.h"

/* What is learnt of an address in a file is kept for the whole run. */
struct known_frame {
    struct frame frame;
    struct cfi_rule rule;
    const char *why_partial;
    bool is_go, follows_call;
    bool is_inferred; /* the rule is from the instructions, and only for the whole stack */
};

struct reader {
    const struct language *language;
    struct loaded runtime;
    void *state;         /* NULL where it can't read */
    const char *why_not; /* interned */
};

enum { RECENT_FRAMES = 512 };

struct code_map {
    bool is_stale;
    bool is_refused;   /* which keeps it stale */
    pid_t thread;      /* that is stopped */
    GArray *codes;     /* ascending */
    GArray *readers;   /* struct reader */
    struct pool *pool; /* Node's, or NULL */
    struct sleep_stop sleep_stop;
    struct recent_frame {
        uint64_t pc;
        const struct known_frame *known;
    } * recent; /* RECENT_FRAMES of them, by a hash of the address */
};

/* It is stale at first. */
struct code_map *code_map_new(void);
void code_map_free(void *map);

/* A runtime that is still where it was keeps its reader. */
void code_map_read(struct code_map *map, pid_t process, bool with_languages);

/* Never NULL: code that was made at run time has a frame without a file, and no rule. So has a
 * file that turns out to have changed, and the map is then stale. */
const struct known_frame *code_map_frame(struct code_map *map, uint64_t pc, bool is_innermost);

/* What the process adds to that object's addresses; false if it doesn't run it. */
bool code_map_bias(const struct code_map *map, const struct object *object, uint64_t *bias);

/* The name of the static variable at that address, interned; or NULL. */
const char *code_map_variable(const struct code_map *map, uint64_t address);

#endif
