/* What comes before a setup in both C and C++: the common headers, and parts of the loops. */
#ifndef CALLCOST_COMMON_H
#define CALLCOST_COMMON_H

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

static inline void callcost_show(const struct callcost_text *text, long double number,
                                 const char *string)
{
    if (text && string)
        snprintf(text->start, text->size, "%.*s", (int)text->size - 1, string);
    else if (text && !isnan(number))
        snprintf(text->start, text->size, "%.20Lg", number);
}

__attribute__((noreturn)) static inline void callcost_fail(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    _Exit(EXIT_FAILURE);
}

/* What a function returns at its end. Any other `return` would have skipped work in silence. */
#define CALLCOST_FINISHED UINT64_C(0xca11c057ca11c057)

static inline bool callcost_check_step(uint64_t returned)
{
    if (returned != CALLCOST_FINISHED)
        callcost_fail("the setup returned before its end");
    return true;
}

struct callcost_bracket {
    void (*start)(void);
    void (*stop)(void);
};

/* The worker fills it in. */
__attribute__((visibility("default"))) struct callcost_bracket callcost_bracket;

static inline void callcost_stop(const int *started)
{
    (void)started;
    callcost_bracket.stop();
}

static inline void callcost_check_before(const bool *ended)
{
    if (!*ended)
        callcost_fail("`before` returned, which would skip the call");
}

#define CALLCOST_BEGIN_BEFORE                                                                      \
    __attribute__((cleanup(callcost_check_before))) bool callcost_before_ended = false

/* Up to the end of the block, however it is left, but not the clean-up of earlier variables. */
#define CALLCOST_TIME_THE_REST                                                                     \
    __attribute__((cleanup(callcost_stop), unused)) const int callcost_started =                   \
        (callcost_before_ended = true, callcost_bracket.start(), 0)

#define CALLCOST_EXPORT(rows)                                                                      \
    const struct callcost_table *callcost_probes(void)                                             \
    {                                                                                              \
        static const struct callcost_table callcost_all = CALLCOST_TABLE(rows, NULL);              \
        return &callcost_all;                                                                      \
    }

#endif
