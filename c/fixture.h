/* What a probe's call works on, such as a connection or a partner thread. Each thread makes its own
 * on first use and keeps it until it ends, however often the probe is loaded: one remote process
 * serves every round, and every number of copies. */
#ifndef CALLCOST_C_FIXTURE_H
#define CALLCOST_C_FIXTURE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

struct fixture {
    size_t size;
    const char *(*open)(void *zeroed); /* returns NULL, or why the probe can't run here */
    void (*close)(void *opened);
    bool has_key;
    pthread_key_t key;
};

/* NULL, or why this thread can't have one. */
const char *fixture_require(struct fixture *fixture);
/* This thread's, or the end of the process. */
void *fixture_get(struct fixture *fixture);

/* Defines NAME_setup for a row, and NAME(), which gives this thread's `type`. */
#define FIXTURE(name, type, open_it, close_it)                                                     \
    static struct fixture name##_fixture = {                                                       \
        .size = sizeof(type), .open = (open_it), .close = (close_it)};                             \
    static const char *name##_setup(void **state)                                                  \
    {                                                                                              \
        (void)state;                                                                               \
        return fixture_require(&name##_fixture);                                                   \
    }                                                                                              \
    static inline void *name(void)                                                                 \
    {                                                                                              \
        return fixture_get(&name##_fixture);                                                       \
    }

/* Ends the process, with `what` and the text of errno. Going on would time calls that fail. */
_Noreturn void give_up(const char *what);

static inline int must(bool done, const char *what)
{
    if (!done)
        give_up(what);
    return 0;
}

/* Whether a function that returns its error had none. Any goes into errno. */
bool succeeded(int error);

/* Closes those that are open: a fixture starts as zeros, and standard input is none of its own. */
void close_all(const int *descriptors, size_t count);

#endif
