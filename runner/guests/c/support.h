/* What comes before a user's setup: the common headers, and the parts of a generated loop. */
#include <callcost/probe.h>

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct callcost_text {
    char *start;
    size_t size;
};

/* A setup may define it. */
__attribute__((weak)) void callcost_setup(void);

static const char *callcost_prepare(void **state)
{
    static bool done;
    if (callcost_setup && !done)
        callcost_setup();
    done = true;
    *state = NULL;
    return NULL;
}

/* The worker fills it in. */
__attribute__((visibility("default"))) struct {
    void (*start)(void);
    void (*stop)(void);
} callcost_bracket;

static inline void callcost_stop(const int *started)
{
    (void)started;
    callcost_bracket.stop();
}

/* Up to the end of the block, however it is left, but not the clean-up of earlier variables. */
#define CALLCOST_TIME_THE_REST                                                                     \
    __attribute__((cleanup(callcost_stop))) const int callcost_started =                           \
        (callcost_bracket.start(), 0)

#define CALLCOST_KEEP(value) __asm__ __volatile__("" : : "r,m"(value) : "memory")

/* Every branch of a _Generic has to compile, whatever the value's type. */
#define CALLCOST_NUMBER(x)                                                                         \
    _Generic(x, int                                                                                \
             : x, unsigned                                                                         \
             : x, long                                                                             \
             : x, unsigned long                                                                    \
             : x, long long                                                                        \
             : x, double                                                                           \
             : x, default                                                                          \
             : NAN)
#define CALLCOST_STRING(x) _Generic(x, char * : x, const char * : x, default : (char *)NULL)
#define CALLCOST_SHOW(value, text)                                                                 \
    callcost_show(text, (long double)CALLCOST_NUMBER(value), CALLCOST_STRING(value))

static inline void callcost_show(const struct callcost_text *text, long double number,
                                 const char *string)
{
    if (text && string)
        snprintf(text->start, text->size, "%.*s", (int)text->size - 1, string);
    else if (text && !isnan(number))
        snprintf(text->start, text->size, "%.20Lg", number);
}

/* A `return` that a macro hides would leave the loop, which then seems to cost nothing. */
#define CALLCOST_FINISHED UINT64_C(0xca11c057ca11c057)
#define CALLCOST_RUN(name, loop)                                                                   \
    static uint64_t name(void *callcost_state, uint64_t callcost_calls)                            \
    {                                                                                              \
        uint64_t (*volatile callcost_opaque)(void *, uint64_t) = loop;                             \
        if (callcost_opaque(callcost_state, callcost_calls) == CALLCOST_FINISHED)                  \
            return 0;                                                                              \
        fputs("a macro returned from the measuring loop; put the call into a function\n", stderr); \
        _Exit(EXIT_FAILURE);                                                                       \
    }

/* A loop shows its last value when it is given somewhere to put it. */
#define CALLCOST_ANSWER(name, loop)                                                                \
    static void name(void *callcost_state, char *callcost_start, size_t callcost_size)             \
    {                                                                                              \
        (void)callcost_state;                                                                      \
        *callcost_start = '\0';                                                                    \
        loop(&(struct callcost_text){callcost_start, callcost_size}, 1);                           \
    }

#define CALLCOST_EXPORT(rows)                                                                      \
    const struct callcost_table *callcost_probes(void)                                             \
    {                                                                                              \
        static const struct callcost_table callcost_all = CALLCOST_TABLE(rows, NULL);              \
        return &callcost_all;                                                                      \
    }
